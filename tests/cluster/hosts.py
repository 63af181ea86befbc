"""Machines made of namespaces: each has its own processes, name, address and disk, and no route out."""

import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

HOME = "/run/home"
ENVIRONMENT = {
    "HOME": HOME,
    "PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin",
    "LANG": "C.UTF-8",
    "TMPDIR": "/run/tmp",
    "RAY_TMPDIR": "/run/tmp",
    "GNNSEARCH_CACHE": f"{HOME}/cache",
    "OMP_NUM_THREADS": "1",
    "RAY_worker_niceness": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
}
UNSHARE = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]


def can_make_hosts():
    found = all(map(shutil.which, ("unshare", "nsenter", "ip", "mount")))
    return found and subprocess.run([*UNSHARE, "true"], capture_output=True).returncode == 0


def until(condition, seconds=300, pause=0.3):
    """The condition's value, once it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} seconds"
        time.sleep(pause)
    return value


class Host:
    def __init__(self, lan, name, address):
        self.address, self._started = address, []
        disk = lan.folder / name
        self.home = disk / "home"
        """Its home folder, as seen from outside."""
        self.home.mkdir(parents=True)
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")  # Ray then asks no cloud about the machine.
        (self.home / ".bashrc").write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in ENVIRONMENT.items()))
        (self.home / ".bash_profile").touch()
        accounts = Path("/etc/passwd").read_text().splitlines()[1:]
        (disk / "passwd").write_text("\n".join([f"root:x:0:0::{HOME}:/bin/bash", *accounts, ""]))
        (disk / "hosts").write_text(f"127.0.0.1 localhost postgres\n{address} {name}\n")
        boot = f"""
            mount --bind {shlex.quote(str(disk))} /run; mount -t tmpfs none {shlex.quote(str(lan.folder))}
            mount -t tmpfs none /dev/shm; mount --bind /run/passwd /etc/passwd; mount --bind /run/hosts /etc/hosts
            mkdir -m 1777 /run/tmp; hostname {name}; ip link set lo up
            sleep infinity & echo up; wait
        """
        self._holder = subprocess.Popen([*UNSHARE, "bash", "-ec", boot], stdout=subprocess.PIPE)
        with self._holder.stdout:
            assert self._holder.stdout.readline() == b"up\n"
        self.init = psutil.Process(self._holder.pid).children()[0]
        self.idle = self.processes()
        """The processes that are there when nothing runs."""

    def start(self, command, log="output.log"):
        """Starts a shell command in the home folder. Its output goes to `log` there."""
        with (self.home / log).open("w") as output:
            started = subprocess.Popen(
                self._entering(command), env=ENVIRONMENT, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self._started.append(started)
        return started

    def run(self, command, status=0, seconds=400):
        """The output of a shell command, which must end with this status."""
        log = f"command-{time.monotonic_ns()}.log"
        ended = self.start(command, log).wait(seconds)
        output = (self.home / log).read_text()
        assert ended == status, output
        return output

    def processes(self):
        own = Path(f"/proc/{self.init.pid}/ns/pid").readlink()
        found = set()
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if Path(f"/proc/{process.pid}/ns/pid").readlink() == own and process.status() != "zombie":
                    found.add(process)
        return found

    def diary(self, kind):
        """What the scripted plugin has noted here."""
        file = self.home / f"{kind}.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def kill(self):
        """Pulls the plug."""
        with suppress(psutil.NoSuchProcess):
            self.init.kill()
        for started in self._started:
            started.send_signal(signal.SIGCONT)  # nsenter stops when its command does, and must now reap it.
            started.wait()
        self._holder.wait()

    def _entering(self, command):
        spaces = ["--net", "--mount", "--uts", "--ipc", "--pid"]
        return ["nsenter", f"--target={self.init.pid}", *spaces, "bash", "-ec", f"cd; {command}"]


class Lan(ExitStack):
    """Hosts on one switch. They end with the block."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self._switch, self._hosts = folder, None, 0

    def add(self, name):
        if not self._switch:
            self._switch = self._boot("switch", "10.77.0.254")
            self._switch.run("ip link add lan type bridge; ip link set lan up")
        self._hosts += 1
        host, port = self._boot(name, f"10.77.0.{self._hosts}"), f"port{self._hosts}"
        cable = f"ip link add {port} netns {self._switch.init.pid} type veth peer name eth0 netns {host.init.pid}"
        subprocess.run(cable.split(), check=True)
        self._switch.run(f"ip link set {port} master lan up")
        host.run(f"ip address add {host.address}/24 dev eth0; ip link set eth0 up")
        return host

    def _boot(self, name, address):
        host = Host(self, name, address)
        self.callback(host.kill)
        return host


def program(started):
    """The process of a command that `Host.start` began with `exec`."""
    return until(lambda: psutil.Process(started.pid).children())[0]
