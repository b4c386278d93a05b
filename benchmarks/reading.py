"""The driver's memory while it reads a large file: python -m benchmarks.reading"""

import json
import resource
import sys
import tempfile
from itertools import cycle
from pathlib import Path

from xopen import xopen

from benchmarks.measure import measure
from builders import corpora

SIZES = {"0.1 GB": 10**8, "1 GB": 10**9}
TEXTS_IN_A_ROW = 10


def _write(path: Path, size: int) -> int:
    """That many bytes of JSON, before any compression. Returns the number of rows."""
    texts, is_array = cycle(corpora.stsb("es").text1), path.suffix == ".json"
    rows = written = 0
    with xopen(path, "wb", threads=0) as file:
        file.write(b"[" if is_array else b"")
        while written < size:
            text = " ".join(next(texts) for _ in range(TEXTS_IN_A_ROW))
            row = json.dumps({"id": rows, "text": text, "meta": {"lang": "es"}}).encode()
            written += file.write((b"," if rows else b"") + row if is_array else row + b"\n")
            rows += 1
        file.write(b"]" if is_array else b"")
    return rows


def _read(path: Path, rows: int) -> None:
    """A job's `read` stage. Leaves Python's peak memory, in MB, beside the file."""
    from paraspark.engine.spark.engine import SparkEngine
    from paraspark.engine.spark.session import job_session
    from paraspark.io.reader import Reader
    from paraspark.io.records import Layout
    from paraspark.io.sources import find_source

    with job_session("reading") as spark, tempfile.TemporaryDirectory() as staging:
        reader = Reader(engine := SparkEngine(spark), f"file:{staging}", Layout())
        table, _ = reader.read(find_source(engine.storage, str(path)))
        assert table.rows.count() == rows
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    path.with_name("peak").write_text(str(peak))


def main() -> None:
    for name in ("array.json", "lines.jsonl.zst"):
        peaks = []
        for title, size in SIZES.items():
            with tempfile.TemporaryDirectory() as folder:
                rows = _write(path := Path(folder, name), size)
                run = measure([sys.executable, "-m", "benchmarks.reading", path, rows])
                peaks.append(int(path.with_name("peak").read_text()))
            print(f"{name}, {title}, {rows:,} rows: Python {peaks[-1]} MB; {run}", flush=True)
        print(f"Ten times the input takes {peaks[1] / peaks[0]:.2f}x Python's memory")


if __name__ == "__main__":
    _read(Path(sys.argv[1]), int(sys.argv[2])) if sys.argv[1:] else main()
