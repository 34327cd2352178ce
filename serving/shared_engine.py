"""One engine for a replica's stream and its HTTP requests: they take turns, and what waits shares a batch."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice

from khulasa.engine.settings import Decoding
from khulasa.records.article import Record
from khulasa.records.row import Row


@dataclass(frozen=True, slots=True)
class _Job:
    records: Sequence[Record]
    decoding: Decoding
    rows: Future[list[Row]] = field(default_factory=Future)


class SharedEngine:
    """Runs `summarize` on one thread, in order of arrival, so that neither kind of caller can starve the other."""

    def __init__(self, summarize: Callable[[Sequence[Record], Decoding], list[Row]]) -> None:
        self._summarize = summarize
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="khulasa-engine")
        self._lock = threading.Lock()
        self._waiting: list[_Job] = []
        self._busy_s = 0.0
        self._busy_since: float | None = None

    def submit(self, records: Sequence[Record], decoding: Decoding) -> Future[list[Row]]:
        job = _Job(records, decoding)
        with self._lock:
            self._waiting.append(job)
        self._thread.submit(self._run_waiting)
        return job.rows

    def busy_seconds(self) -> float:
        """All the time spent summarizing, with the batch in hand."""
        with self._lock:
            return self._busy_s + (0 if self._busy_since is None else time.monotonic() - self._busy_since)

    def _run_waiting(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            decoding = self._waiting[0].decoding
            alike = [job for job in self._waiting if job.decoding == decoding]
            self._waiting = [job for job in self._waiting if job.decoding != decoding]
            started = self._busy_since = time.monotonic()
        jobs = [job for job in alike if job.rows.set_running_or_notify_cancel()]  # a client may have hung up
        try:
            rows = iter(self._summarize([record for job in jobs for record in job.records], decoding))
            for job in jobs:
                job.rows.set_result(list(islice(rows, len(job.records))))
        except Exception as error:
            for job in jobs:
                job.rows.set_exception(error)
        finally:
            with self._lock:
                self._busy_s += time.monotonic() - started
                self._busy_since = None
