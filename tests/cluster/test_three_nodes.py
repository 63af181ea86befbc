"""Ray clusters whose nodes share no disk."""

import json

import pytest
from ruamel.yaml import YAML

from tests.cluster.hosts import until
from tests.cluster.servers import join_ray, start_ray
from tests.cluster.sweeps import ROOT, grid, scores, trials, write

pytestmark = pytest.mark.slow
RUN = "gnnsearch run sweep.yaml --address auto"
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
FAKE_HEAD = "f" * 51 + "00000"


def test_three_nodes_share_features_and_outlive_a_node(lan):
    head, second, third = nodes = [lan.add(name) for name in ("head", "second", "third")]
    start_ray(head, "--num-cpus=1")
    for worker in (second, third):
        join_ray(head, worker, "--num-cpus=1")
    features = {"noted": {"variant": [0, 1, 2], "seconds": 2}}
    write(head.home, grid(12, seconds=1, features=features))

    head.run(RUN)
    calm = trials(head)
    assert len(calm) == 36
    assert {trial.host for trial in calm} == {"head", "second", "third"}
    assert sorted(note["variant"] for node in nodes for note in node.diary("computed")) == [0, 1, 2]

    sweep = head.start(f"{RUN} --workspace stormy")
    until(lambda: any(trial.host == "third" for trial in trials(head, "stormy")))
    third.kill()
    assert len(trials(head, "stormy")) < 30
    assert sweep.wait(400) == 0, (head.home / "output.log").read_text()
    assert scores(trials(head, "stormy")) == scores(calm)


def test_four_trials_share_a_card_on_a_worker_and_the_weights_reach_the_driver(lan):
    head, worker = lan.add("head"), lan.add("worker")
    start_ray(head, "--num-cpus=0")
    join_ray(head, worker, "--num-cpus=8 --num-gpus=1")
    write(head.home, grid(6, seconds=20))

    head.run(f"{RUN} --set resources.gpus=0.25")
    naps = worker.diary("slept")
    assert {nap["cards"] for nap in naps} == {"0"}
    assert max(sum(other["began"] <= nap["began"] < other["ended"] for other in naps) for nap in naps) == 4

    refusal = head.run(f"{RUN} --set resources.cpus=16 --set name=greedy", status=2)
    assert "asks for cpus: 16, gpus: 0.25, but" in refusal
    assert "cpus: 8, gpus: 1" in refusal

    worker.kill()
    assert {trial.host for trial in trials(head)} == {"worker"}
    head.run("gnnsearch predict runs/sweep --output labels.csv")
    assert len((head.home / "labels.csv").read_text().splitlines()) == 1 + 34


def test_a_node_that_cannot_run_trials_stops_the_sweep_and_spends_no_budget(lan):
    head, worker = lan.add("head"), lan.add("unequipped")
    start_ray(head, "--num-cpus=0")
    join_ray(head, worker, "--num-cpus=1")
    write(head.home, grid(2))

    assert "this node lacks a package" in head.run(RUN, status=1)
    assert trials(head) == []
    assert "could not join" in head.run(f"RAY_AUTH_TOKEN=mistyped {RUN}", status=1)
    assert "Connection refused" in head.run(f"gnnsearch run sweep.yaml --address {head.address}:6380", status=1)


def test_an_autoscaler_is_asked_for_gpu_nodes_that_are_not_up_yet(lan):
    """Ray's own autoscaler, with its provider that starts nodes as processes, on the node types of aws.yaml."""
    from ray.autoscaler._private.util import prepare_config

    head = lan.add("head")
    config = prepare_config(YAML(typ="safe").load(ROOT / "cluster/aws.yaml"))
    for kind in config["available_node_types"].values():
        kind["node_config"] = {}
    config["head_node_type"] = "ray.head.default"  # That provider knows no other name.
    config["available_node_types"]["ray.head.default"] = config["available_node_types"].pop("head")
    provider = {"type": "external", "module": PROVIDER, "use_node_id_as_ip": True, "disable_node_updaters": True}
    config |= {"provider": provider | {"disable_launch_config_check": True}, "file_mounts": {}, "max_workers": 1}
    (head.home / "ray_bootstrap_config.yaml").write_text(json.dumps(config))
    head.run(f"""
        ray get-auth-token --generate
        export RAY_FAKE_CLUSTER=1 RAY_enable_autoscaler_v2=1 RAY_NODE_TYPE_NAME=ray.head.default
        export RAY_CLOUD_INSTANCE_ID={FAKE_HEAD} RAY_OVERRIDE_NODE_ID_FOR_TESTING={FAKE_HEAD}
        ray start --head --num-cpus=0 --include-dashboard=false --autoscaling-config=~/ray_bootstrap_config.yaml
    """)
    write(head.home, grid(2, seconds=0.1))

    head.run(RUN)
    assert len(scores(trials(head))) == 2
    assert {nap["cards"] for nap in head.diary("slept")} == {"0"}
