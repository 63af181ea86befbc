"""No option is a decoration. Each is tried where it is active, and must change what is trained."""

from functools import cache
from typing import Literal, get_args, get_origin

import pytest

from gnnsearch.arrays import digest
from gnnsearch.errors import NotApplicableError
from gnnsearch.features.base import Context, Feature
from gnnsearch.features.cache import DiskStore
from gnnsearch.search.messages import Order
from gnnsearch.search.worker import Worker
from gnnsearch.spec.configuration import SECTIONS
from gnnsearch.spec.space import Space
from gnnsearch.spec.sweep import load_sweep
from tests.training.toys import dataset_for, problem_on

BASE = {"features": {"original": {}}, "model": {"sage": {"hidden": 8}}, "train": {"epochs": 6, "lr": 0.05}}
CHEAP = {
    "wavelet": {"epochs": 1, "corpus": "transductive"},
    "deepwalk": {"dim": 8},
    "gat": {"hidden": 8},
    "graphmae": {"dim": 8, "epochs": 3},
}
AWAKENING = {
    "smooth_alpha": {"smooth": 2},
    "alpha": {"skip": "alpha"},
    "residual": {"layers": 3},
    "select": {"epochs": 30, "lr": 0.3},
    "min_component": {"k": 150},
}
"""Settings under which an option has something to act on."""
OTHER = {
    "patience": 1,
    "select": "loss",
    "min_component": 0,
    "mask_cap": 2,
    "corpus": "trees",
    "hidden": 24,
    "epochs": 2,
    "heads": 2,
    "gamma": 2,
}
ELSEWHERE = {"checkpoint": "needs a file", "landmarks": "needs a large graph"}
"""The tests of the features cover these."""
CASES = [
    (section, name, option)
    for section, registry in SECTIONS.items()
    for name, cls in registry.items()
    for option in cls.model_fields
    if option not in ELSEWHERE and cls.__module__.startswith("gnnsearch.")
]


@cache
def worker():
    return Worker(lambda task: problem_on(dataset_for(task), repeats=2), lambda task, store: Context(store=store))


@cache
def outline(task):
    return dataset_for(task).outline


def configure(task, section, name, options):
    given = {section: BASE["train"] | options if section == "train" else {name: CHEAP.get(name, {}) | options}}
    sweep = load_sweep({"dataset": "karate"} | BASE | given)
    return Space(sweep.alternatives, outline(task)).draw(lambda question: question.dimension.extremes[0])


def trained(task, configuration, known={}):  # noqa: B006  Remembers results, since many cases share one side.
    if (task, configuration.key) not in known:
        order = Order(number=0, dataset=task, repeat=None, configuration=configuration.to_json(), rungs=[], bar=-1)
        (report,) = worker().run(order, DiskStore())
        assert not report.error
        weights = {name: array for name, array in report.bundle.items() if name.startswith("weights/")}
        known[task, configuration.key] = report.curves, digest(weights)
    return known[task, configuration.key]


def other_value(option, field):
    if option in OTHER:
        return OTHER[option]
    if get_origin(field.annotation) is Literal:
        return next(value for value in get_args(field.annotation) if value != field.default)
    if isinstance(field.default, bool):
        return not field.default
    if isinstance(field.default, tuple):
        return list(field.default[1:-1])
    return 3 + (field.default == 3) if isinstance(field.default, int) else 0.3


@pytest.mark.parametrize(("section", "name", "option"), CASES)
def test_changing_an_option_changes_the_trained_result(section, name, option):
    fields = SECTIONS[section][name].model_fields
    awake = {key: value for key, value in AWAKENING.get(option, {}).items() if key in fields}
    for task in ("graph", "node") if name == "wavelet" else ("node", "graph"):
        try:
            one = configure(task, section, name, awake)
            other = configure(task, section, name, awake | {option: other_value(option, fields[option])})
        except NotApplicableError:
            continue
        if f"{section}.{option}" in one.params:
            assert trained(task, one) != trained(task, other)
            return
    # A trained table cannot be smoothed first, and one-hot rows have unit length already.
    assert option in Feature.model_fields, "the option is never active"
    assert name in ("one_hot", "degree", "degree_buckets")
