"""The files in cluster/ against their schemas and their own tools' checks."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.cluster.sweeps import ROOT

CLUSTER = ROOT / "cluster"
SCRIPTS = Path(sys.executable).parent


def read(name):
    return YAML(typ="safe").load(CLUSTER / name)


def check(program, *arguments):
    found = shutil.which(program, path=SCRIPTS) or shutil.which(program) or pytest.skip(f"needs {program}")
    done = subprocess.run([found, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


@pytest.mark.parametrize("name", ["machines.yaml", "aws.yaml", "gcp.yaml"])
def test_ray_accepts_the_cluster_file(name):
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(read(name))
    validate_config(config)
    assert config["auth_mode"] == "token"
    assert "--dashboard-host" not in str(config)


def test_kubernetes_accepts_the_manifests_and_the_ray_jobs_pods():
    validate = pytest.importorskip("kubernetes_validate").validate
    ray = read("kubernetes/rayjob.yaml")["spec"]["rayClusterSpec"]
    pods = [
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "ray"}} | group["template"]
        for group in (ray["headGroupSpec"], *ray["workerGroupSpecs"])
    ]
    for manifest in (read("kubernetes/volume.yaml"), read("kubernetes/cronjob.yaml"), *pods):
        assert validate(manifest, "1.33", strict=True)


def test_the_compose_file_passes_its_schema():
    check("check-jsonschema", "--builtin-schema", "vendor.compose-spec", CLUSTER / "mlflow.compose.yaml")


def test_the_dockerfile_passes_its_linter():
    check("hadolint", CLUSTER / "Dockerfile")


def test_cron_accepts_the_crontab():
    check("crontab", "-n", CLUSTER / "schedule/crontab")


def test_systemd_accepts_the_units(tmp_path):
    for unit in CLUSTER.glob("schedule/gnnsearch-nightly.*"):
        (tmp_path / unit.name).write_text(unit.read_text().replace("/home/ubuntu/gnnsearch-env/bin", str(SCRIPTS)))
    assert "gnnsearch" not in check("systemd-analyze", "verify", *tmp_path.iterdir())


def test_the_submit_script_rejoins_values_that_the_shell_split():
    rejoined = runpy.run_path(str(CLUSTER / "submit.py"))["rejoined"]
    meant = ["run", "s.yaml", "--set", "train.lr={min: 0.01, max: 0.1}", "--set", "hops=[[1, 2], [3]]", "--set", "a=1"]
    assert rejoined(" ".join(meant).split()) == meant
