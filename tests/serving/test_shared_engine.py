import threading

import pytest

from khulasa.engine.settings import Decoding
from khulasa.serving.shared_engine import SharedEngine

SUMMARY, HEADLINE = Decoding(), Decoding(style="headline")


def test_what_waits_shares_a_batch_only_with_the_same_options_and_each_caller_gets_its_own_rows():
    started, release, batches = threading.Event(), threading.Event(), []

    def summarize(records, decoding):
        batches.append("".join(records))
        started.set()
        release.wait(60)
        return [f"{decoding.style} {record}" for record in records]

    engine = SharedEngine(summarize)
    engine.submit("a", SUMMARY)
    started.wait(60)
    jobs = [engine.submit(*job) for job in [("bc", SUMMARY), ("d", HEADLINE), ("x", SUMMARY), ("e", SUMMARY)]]
    jobs.pop(2).cancel()
    assert engine.busy_seconds() > 0
    release.set()

    assert [job.result(60) for job in jobs] == [["summary b", "summary c"], ["headline d"], ["summary e"]]
    assert batches == ["a", "bce", "d"]


def test_a_failed_batch_reaches_its_caller_and_the_engine_goes_on():
    engine = SharedEngine(lambda records, _: [1 / record for record in records])

    with pytest.raises(ZeroDivisionError):
        engine.submit([0], SUMMARY).result(60)
    assert engine.submit([2], SUMMARY).result(60) == [0.5]
