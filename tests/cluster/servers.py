"""The real servers that the tests and benchmarks run on their hosts."""

import json
import shlex
import shutil
import sys
from pathlib import Path

from ruamel.yaml import YAML

from tests.cluster.hosts import program
from tests.cluster.sweeps import ROOT

POSTGRES = next(iter(sorted(Path("/usr/lib/postgresql").glob("*/bin"))), None)
RELAY = Path(__file__).with_name("relay.py")


def await_port(host, port):
    host.run(f"until (: </dev/tcp/127.0.0.1/{port}) 2>/dev/null; do sleep 0.2; done")


def start_ray(head, options):
    head.run(f"ray get-auth-token --generate; {_ray_start(head)} --head --include-dashboard=false {options}")


def join_ray(head, worker, options):
    shutil.copytree(head.home / ".ray", worker.home / ".ray")  # The authentication token.
    worker.run(f"{_ray_start(worker)} --address={head.address}:6379 {options}")


def _ray_start(host):
    return f"ray start --node-ip-address={host.address} --object-store-memory=200000000"


class Mlflow:
    """The command of cluster/mlflow.compose.yaml, on PostgreSQL."""

    def __init__(self, host):
        self.host, self.uri = host, f"http://{host.address}:5000"
        host.run(f"""
            chmod 755 /run; install -d -o postgres /run/postgresql; cd /run/postgresql
            as() {{ runuser -u postgres -- {POSTGRES}/"$@"; }}
            as initdb --no-sync -U mlflow data; as pg_ctl -D data -l log -w start; as createdb -U mlflow mlflow
        """)
        self.start()

    def start(self):
        command = YAML(typ="safe").load(ROOT / "cluster/mlflow.compose.yaml")["services"]["mlflow"]["command"]
        words = shlex.join([*command, "--workers=1"]).replace("/data/", "/run/home/")
        self._server = program(self.host.start(f"MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false exec {words}", "mlflow.log"))
        await_port(self.host, 5000)

    def signal(self, number):
        for process in [self._server, *self._server.children(recursive=True)]:
            process.send_signal(number)

    def behind_relay(self, seconds, login):
        """The URI of a front that asks for a login, and holds each request for `seconds`."""
        self.host.start(shlex.join([sys.executable, str(RELAY), str(seconds), login]), "relay.log")
        await_port(self.host, 5001)
        return f"http://{login}@{self.host.address}:5001"

    def query(self, sql):
        return self.host.run(f"{POSTGRES}/psql -U mlflow -At -c {shlex.quote(sql)}")

    def runs(self):
        """The part, status and number of distinct val_mean scores of each run that is not deleted."""
        found = self.query("""
            select json_agg(json_build_array(tags.value, status, (
                select count(distinct value) from metrics where metrics.run_uuid = runs.run_uuid and key = 'val_mean')))
            from runs join tags using (run_uuid) where key = 'gnnsearch.part' and lifecycle_stage = 'active'
        """)
        return sorted(map(tuple, json.loads(found.strip() or "[]")))


def whole_runs(trials):
    """What `Mlflow.runs` should find after a sweep of that many trials."""
    return sorted([("sweep", "FINISHED", 0), *((f"trial-{number}", "FINISHED", 1) for number in range(trials))])
