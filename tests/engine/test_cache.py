import os
import shutil
import time

import pandas as pd
import pytest
from pyspark.sql import functions as F

from paraspark.engine.cache import Step, cached, prune
from paraspark.engine.spark.engine import SparkEngine
from paraspark.engine.spark.portable import in_partitions, possible_cores

DAY = 86_400


def as_rows(engine, texts):
    return engine.upload(pd.DataFrame({"text": list(texts)}), {"text": "string"})


@pytest.fixture
def look_up(engine, tmp_path):
    engine.cache = f"file:{tmp_path}/c"

    def upper(texts):
        return engine.assign(texts, lambda b: b.assign(value=b.text.str.upper()), value="string")

    def look_up(texts, maker="m", compute=upper, chunk=100):
        step = Step("embeddings", maker, {"value": "string"}, compute, chunk)
        found = cached(engine, as_rows(engine, texts), step)
        return "".join(engine.collect(found.rows).sort_values("text").value), found.computed

    look_up.upper = upper
    return look_up


def segments(tmp_path):
    return sorted((tmp_path / "c/embeddings/v1/m").iterdir())


def test_only_new_texts_are_computed_and_makers_are_kept_apart(look_up):
    assert look_up("ab") == ("AB", 2)
    assert look_up("bc") == ("BC", 1)
    assert look_up("ac") == ("AC", 0)
    assert look_up("a", maker="other") == ("A", 1)


def test_a_crash_keeps_the_finished_chunks_and_half_written_ones_are_never_read(look_up, tmp_path):
    def crash_after_one(texts):
        if (tmp_path / "c").exists():
            raise KeyboardInterrupt
        return look_up.upper(texts)

    with pytest.raises(KeyboardInterrupt):
        look_up("abcdefgh", compute=crash_after_one, chunk=4)
    (finished,) = segments(tmp_path)
    unfinished = finished.with_name("29990101T000000-000000000000")
    unfinished.mkdir()
    (unfinished / "part-0.parquet").write_bytes(b"PAR1")
    values, computed = look_up("abcdefgh")
    assert values == "ABCDEFGH"
    assert 0 < computed < 8


def test_a_run_that_overlaps_another_doubles_no_row(look_up):
    def meanwhile(texts):
        look_up("ab")
        return look_up.upper(texts)

    assert look_up("ab", compute=meanwhile) == ("AB", 2)
    assert look_up("ab") == ("AB", 0)


def test_a_damaged_segment_is_passed_over(look_up, tmp_path):
    look_up("ab")
    next(segments(tmp_path)[0].glob("*.parquet")).write_bytes(b"PAR1")
    assert look_up("ab") == ("AB", 2)


def test_pruning_keeps_what_was_used_lately_and_what_is_not_ours(job, look_up, storage, tmp_path):
    look_up("a")
    look_up("b")
    foreign = shutil.copytree(segments(tmp_path)[0], tmp_path / "c/embeddings/v1/x/mine")
    for marker in tmp_path.rglob("_finished"):
        os.utime(marker, (time.time() - 9 * DAY,) * 2)
    look_up("a")
    assert prune(storage, f"file:{tmp_path}/c", unused_seconds=10 * DAY) == (0, 0)
    job("prune_cache", "--cache", tmp_path / "c", "--unused-days", 7)
    assert len(segments(tmp_path)) == 1
    assert look_up("a") == ("A", 0)
    assert foreign.exists()


def test_dynamic_allocation_is_given_tasks_to_grow_for(spark):
    growing = spark.newSession()
    growing.conf.set("spark.sql.legacy.setCommandRejectsSparkCoreConfs", False)
    assert possible_cores(growing) == 2
    settings = {"dynamicAllocation.enabled": True, "dynamicAllocation.maxExecutors": 5}
    for name, value in (settings | {"executor.cores": 4}).items():
        growing.conf.set(f"spark.{name}", value)
    assert possible_cores(growing) == 16
    growing.conf.set("spark.dynamicAllocation.maxExecutors", 3)
    assert possible_cores(growing) == 12
    growing.conf.unset("spark.dynamicAllocation.maxExecutors")
    assert possible_cores(growing) == 16
    engine = SparkEngine(growing)
    (dealt,) = engine.chunks(as_rows(engine, map(str, range(40))), 40, 1, per_task=2)
    assert dealt.rdd.getNumPartitions() == 20


@pytest.mark.parametrize("count", [2, 7, 200])
def test_rows_go_to_the_partition_of_their_number(spark, count):
    placed = in_partitions(spark.range(count), count, F.col("id"))
    assert placed.where(F.spark_partition_id() == F.col("id")).count() == count


def test_one_partition_of_uneven_texts_is_dealt_evenly(spark):
    engine = SparkEngine(spark)
    texts = as_rows(engine, [str(n).ljust(1000 if n % 100 < 4 else 10) for n in range(500)])
    tasks = next(engine.chunks(texts.coalesce(1), 500, 1, 5_000)).groupBy(F.spark_partition_id())
    assert [row[1] for row in tasks.agg(F.sum(F.length("text"))).collect()] == [12_400, 12_400]
