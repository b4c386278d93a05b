"""mine's search on stored vectors: spark-submit benchmarks/search_only.py POINTS RESULT.json"""

import json
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.mining_peers import CUT, NEIGHBOURS
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.engine.spark.engine import SparkEngine
from paraspark.engine.spark.session import job_session


def main(source: str, result: str) -> None:
    with job_session("search") as spark, tempfile.TemporaryDirectory() as folder:
        engine = SparkEngine(spark, scratch=f"file:{folder}")
        rows = spark.read.parquet(source).selectExpr("*", "0L AS scope")
        points = Points(rows, pd.Series(0, range(rows.count())))
        start = time.monotonic()
        found = Search(engine, points, points, NeighbourLimits(NEIGHBOURS, CUT, True)).run(0.98)
        facts = {"seconds": time.monotonic() - start, **vars(found), "found": len(found.found)}
    Path(result).write_text(json.dumps(facts))


if __name__ == "__main__":
    main(*sys.argv[1:])
