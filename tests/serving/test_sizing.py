import pytest

from khulasa.engine.settings import EngineSettings
from khulasa.serving.autoscaling import replicas_needed
from khulasa.serving.placement import engine_resources, machine_share


@pytest.mark.parametrize(
    ("lag", "busy", "partitions", "replicas"),
    [
        (0, 0, 12, 1),  # never zero
        (1_200, 1, 12, 3),
        (1_000_000, 2, 4, 4),  # never past the partitions
        (0, 3.1, 12, 4),  # no lag, but only because four replicas are at work
    ],
)
def test_replicas_follow_lag_and_load(lag, busy, partitions, replicas):
    assert replicas_needed(lag, busy, partitions, lag_per_replica=500) == replicas


@pytest.mark.parametrize(
    ("cpus", "engines", "threads", "share"),
    [
        (8, 1, None, 8),
        (8, 3, None, 2),
        (2, 2, None, 1),
        (1, 2, None, 0.5),
        (2, 3, None, 0.5),
        (8, 2, 1, 1),
        (2, 2, 8, 1),
    ],
)
def test_engines_always_fit_on_one_machine(cpus, engines, threads, share):
    assert machine_share(cpus, engines, threads) == share


@pytest.mark.parametrize(
    ("device", "gpus", "engines", "share"),
    [
        ("auto", 0, 2, 0),
        ("cpu", 2, 2, 0),
        ("auto", 4, 2, 1),
        ("auto", 2, 3, 0.5),  # three times 2/3 would not fit on two
        ("auto", 1, 6, 0.1666),  # nor would six times 0.1667 on one
        ("cuda", 0, 2, 1),  # the autoscaler is to add one
    ],
)
def test_engines_share_the_gpus_that_the_cluster_has(device, gpus, engines, share):
    assert engine_resources(EngineSettings(device=device), engines, {"GPU": gpus})["num_gpus"] == share
