"""Where the manifests must agree with the code and the docs. `make check-k8s` validates them."""

from importlib.metadata import version
from pathlib import Path

import yaml

from khulasa.serving.application import FLUSH_TIMEOUT_S

ROOT = Path(__file__).parents[2]


def load(path):
    return list(yaml.safe_load_all((ROOT / "k8s" / path).read_text()))[-1]


def test_a_worker_has_time_to_flush_before_kubernetes_kills_it():
    pod = load("base/ray-service.yaml")["spec"]["rayClusterConfig"]["workerGroupSpecs"][0]["template"]["spec"]
    variables = {variable["name"]: variable.get("value") for variable in pod["containers"][0]["env"]}

    assert (
        FLUSH_TIMEOUT_S < int(variables["RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S"]) < pod["terminationGracePeriodSeconds"]
    )


def test_the_manifests_name_the_versions_that_the_image_installs():
    clusters = (
        load("base/ray-service.yaml")["spec"]["rayClusterConfig"],
        load("base/ray-job.yaml")["spec"]["rayClusterSpec"],
    )
    images = [image for overlay in ("cpu", "gpu") for image in load(f"overlays/{overlay}/kustomization.yaml")["images"]]

    assert all(
        f"ray=={cluster['rayVersion']}" in (ROOT / "constraints.txt").read_text().split() for cluster in clusters
    )
    assert {image["newTag"].removesuffix("-gpu") for image in images} == {version("khulasa")}


def test_the_operations_page_covers_each_alert():
    page = (ROOT / "docs/operations.md").read_text("utf-8")
    alerts = [rule["alert"] for rule in load("base/monitoring/alerts.yaml")["groups"][0]["rules"]]

    assert alerts and [alert for alert in alerts if f"`{alert}`" not in page] == []
