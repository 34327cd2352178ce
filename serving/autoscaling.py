"""How many replicas a stream needs. Ray's own policy counts HTTP requests, and a backlog in Kafka makes none."""

import math
from dataclasses import dataclass
from typing import Any

from ray.serve.config import AutoscalingContext

_TARGET_BUSY = 0.8


def replicas_needed(lag: float, busy: float, partitions: int, lag_per_replica: int) -> int:
    """`busy` is the sum of the engines' busy shares. It keeps the replicas that hold the lag at zero."""
    needed = math.ceil(max(lag / lag_per_replica, busy / _TARGET_BUSY))
    return max(1, min(needed, partitions))


@dataclass(frozen=True)
class LagPolicy:
    """The Serve policy. Serve applies the bounds and the delays."""

    lag_per_replica: int

    def __call__(self, context: AutoscalingContext) -> tuple[int, dict[str, Any]]:
        stats = {name: list(values.values()) for name, values in (context.aggregated_metrics or {}).items()}
        partitions = round(max(stats.get("partitions") or [0]))
        if not partitions:  # no replica has reported yet
            return context.target_num_replicas, {}
        lag, busy = sum(stats.get("lag", [])), sum(stats.get("busy", []))
        return replicas_needed(lag, busy, partitions, self.lag_per_replica), {}
