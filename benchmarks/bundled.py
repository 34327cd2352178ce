"""The bundled model's rate with default settings, and the time that the command line takes from a cold start.

python -m benchmarks.bundled articles.parquet
"""

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from khulasa import Summarizer
from khulasa.ingest.files import read_records
from khulasa.records.article import Article


def seconds(work: Callable[[], object]) -> float:
    """The median of three runs."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("articles", type=Path)
    texts = [record.text for record in read_records([parser.parse_args().articles]) if isinstance(record, Article)]
    summarizer = Summarizer()
    for style in ("summary", "headline"):
        print(f"{style}: {len(texts) / seconds(partial(summarizer.summarize, texts, style)):.1f} articles/s")
    for arguments in (["summarize", "-"], ["--help"], ["serve", "--help"]):
        command = [sys.executable, "-m", "khulasa", *arguments]
        run = partial(subprocess.run, command, input=texts[0].encode(), capture_output=True, check=True)
        print(f"khulasa {' '.join(arguments)}: {seconds(run):.2f} s")


if __name__ == "__main__":
    main()
