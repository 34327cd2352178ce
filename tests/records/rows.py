"""Rows for tests. The Urdu is model-written."""

from datetime import UTC, datetime

import pyarrow.parquet as pq

from khulasa.records.row import Row
from khulasa.records.schema import to_table

START = datetime(2026, 3, 1, tzinfo=UTC)
TEXT = "لاہور میں بارش سے 3 افراد زخمی ہو گئے۔ حکام نے 2 سڑکیں بند کر دیں۔"
SUMMARY = "لاہور میں بارش سے 3 افراد زخمی ہو گئے۔"


def row(**columns):
    usual = {"id": "story", "status": "ok", "style": "summary", "model": "small", "summarized_at": START}
    if columns.get("status", "ok") == "ok":
        usual |= {"text": TEXT, "summary": SUMMARY, "method": "extract", "support": 1.0}
    return Row(device="cpu", khulasa_version="0.1.0", **usual | columns)


def write_folder(folder, rows, per_file=7):
    """The layout that the stream writes."""
    (folder / "_claims").mkdir(parents=True)
    (folder / "_staging").mkdir()
    for start in range(0, len(rows), per_file):
        part = rows[start : start + per_file]
        path = folder / f"date={max(one.summarized_at for one in part):%Y-%m-%d}" / f"part-{start:06}.parquet"
        path.parent.mkdir(exist_ok=True)
        pq.write_table(to_table(part), path, row_group_size=3)
    return folder
