"""What each engine asks Ray for, so that all of them fit on the cluster."""

import math
from collections.abc import Mapping

from khulasa.engine.settings import EngineSettings


def engine_resources(
    settings: EngineSettings, engines: int, cluster: Mapping[str, float], gpu_share: float | None = None
) -> dict[str, float]:
    """Ray's actor options for one of `engines` engines. A cluster with no GPU yet may add one for `cuda`."""
    gpus = int(cluster.get("GPU", 0))
    if settings.device == "cpu" or not (gpus or gpu_share or settings.device == "cuda"):
        gpu_share = 0
    return {
        "num_cpus": settings.threads or 1,
        "num_gpus": even_share(gpus, engines) if gpu_share is None else gpu_share,
    }


def machine_share(cpus: int, engines: int, threads: int | None) -> float:
    """The CPUs to book for each engine on one machine. With more engines than CPUs they share, rather than wait."""
    share = cpus // engines or even_share(cpus, engines)
    return min(share, threads or share)


def even_share(units: int, engines: int) -> float:
    """At most one unit each. Ray never splits a fraction across two units, and counts in ten-thousandths."""
    return math.floor(10_000 / math.ceil(engines / units)) / 10_000 if units else 1
