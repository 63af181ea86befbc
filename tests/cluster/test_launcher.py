"""Real `ray up`, `ray submit` and `ray job submit`, from a laptop to two machines that run sshd."""

import json
import shutil
import sys
from pathlib import Path

import networkx as nx
import pytest
from ruamel.yaml import YAML

from tests.cluster.hosts import program, until
from tests.cluster.servers import await_port
from tests.cluster.sweeps import ROOT, grid, scores, trials, write

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not all(map(shutil.which, ("sshd", "ssh", "rsync"))), reason="needs sshd, ssh and rsync"),
]
SUBMIT = "ray submit machines.yaml submit.py -- run my-graph/sweep.yaml"


def start_sshd(host, laptop):
    shutil.copy(laptop.home / "key.pub", host.home / "authorized_keys")
    (host.home / "gnnsearch-env").symlink_to(sys.prefix)
    options = "-o AuthorizedKeysFile=%h/authorized_keys -o StrictModes=no -o UsePAM=no -o PasswordAuthentication=no"
    host.run(f"""
        chmod 755 /run; mkdir /run/sshd; ssh-keygen -q -t ed25519 -N '' -f host_key
        $(which sshd) -f /dev/null -h ~/host_key -o PidFile=none {options}
    """)
    await_port(host, 22)


def write_cluster_file(laptop, head, worker):
    """cluster/machines.yaml with these addresses, and without the one command that needs a package index."""
    config = YAML(typ="safe").load(ROOT / "cluster/machines.yaml")
    config["provider"] |= {"head_ip": head.address, "worker_ips": [worker.address]}
    config["auth"] = {"ssh_user": "root", "ssh_private_key": "~/key"}
    config["file_mounts"] = {remote: str(ROOT / local) for remote, local in config["file_mounts"].items()}
    config["setup_commands"] = [command for command in config["setup_commands"] if "pip install" not in command]
    # Without a route out, Ray cannot tell a machine's address by itself.
    for commands, host, cores in (("head", head, 0), ("worker", worker, 1)):
        config[f"{commands}_start_ray_commands"][-1] += f" --node-ip-address={host.address} --num-cpus={cores}"
    (laptop.home / "machines.yaml").write_text(json.dumps(config))
    shutil.copy(ROOT / "cluster/submit.py", laptop.home)


def write_own_graph(folder: Path):
    club = nx.karate_club_graph()
    write(folder, grid(seconds=2, dataset={"edges": "my edges.csv", "nodes": "people.csv", "label": "club"}))
    (folder / "my edges.csv").write_text("from,to\n" + "".join(f"p{a},p{b}\n" for a, b in club.edges))
    (folder / "people.csv").write_text("id,club\n" + "".join(f"p{n},{c}\n" for n, c in club.nodes(data="club")))


def test_a_sweep_of_own_files_goes_out_and_its_results_come_back(lan):
    laptop, head, worker = (lan.add(name) for name in ("laptop", "head", "worker"))
    laptop.run("ssh-keygen -q -t ed25519 -N '' -f key")
    for host in (head, worker):
        start_sshd(host, laptop)
    write_cluster_file(laptop, head, worker)
    write_own_graph(laptop.home / "my-graph")
    laptop.run("ray get-auth-token --generate; ray up -y machines.yaml")
    laptop.run("ray rsync-up machines.yaml my-graph/ '~/my-graph/'")
    until(lambda: any(process.name() == "raylet" for process in worker.processes()), 300, pause=1)

    laptop.run(f"{SUBMIT} --set 'train.lr=[0.01, 0.1]'")
    laptop.run("ray rsync-down machines.yaml '~/runs/' runs/")
    assert [trial.host for trial in trials(laptop)] == ["worker"] * 2
    assert len(scores(trials(laptop))) == 2
    assert (laptop.home / "runs/sweep/report.html").exists()

    failed = laptop.run(f"{SUBMIT} --set name=doomed --set model.scripted.fate=raises", status=1)
    assert "no trial finished" in failed
    assert "gnnsearch exited with status 1" in failed

    submitting = laptop.start(f"exec {SUBMIT} --workspace offline")
    until((head.home / "offline/sweep/sweep.json").exists)
    program(submitting).kill()
    for process in laptop.processes() - laptop.idle:
        process.kill()
    until(lambda: "Report   offline/sweep" in (head.home / "gnnsearch.log").read_text())
    assert len(scores(trials(head, "offline"))) == 1

    laptop.start("ray dashboard machines.yaml", "dashboard.log")
    await_port(laptop, 8265)
    job = "ray job submit --address http://127.0.0.1:8265 --working-dir my-graph -- gnnsearch run sweep.yaml"
    assert "uthentication" in laptop.run(f"RAY_AUTH_TOKEN=mistyped {job}", status=1)
    laptop.run(f"{job} --workspace job")
    assert len(scores(trials(head, "job"))) == 1
