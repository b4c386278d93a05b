"""mine's search on stored vectors: spark-submit benchmarks/search_only.py POINTS RESULT.json"""

import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.mining_peers import CUT, NEIGHBOURS
from paraspark.runtime.scratch import Scratch
from paraspark.runtime.session import job_session
from paraspark.runtime.storage import Storage
from paraspark.search.shard import NeighbourLimits
from paraspark.steps.neighbours import Points, Search


def main(source: str, result: str) -> None:
    with job_session("search") as spark, tempfile.TemporaryDirectory() as folder:
        rows = spark.read.parquet(source)
        points, scratch = Points(rows, rows.count()), Scratch(Storage(spark), f"file:{folder}")
        start = time.monotonic()
        found = Search(points, points, NeighbourLimits(NEIGHBOURS, CUT, itself=True), scratch).run(
            0.98
        )
        facts = {"seconds": time.monotonic() - start, **vars(found), "rows": found.rows.count()}
    Path(result).write_text(json.dumps(facts))


if __name__ == "__main__":
    main(*sys.argv[1:])
