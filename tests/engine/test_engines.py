"""Both engines give the same files, and the command chooses between them."""

import datetime as dt
import random
import shutil
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from paraspark.cli.main import run_job
from paraspark.core.errors import UserError
from paraspark.engine import local
from paraspark.engine.local import LocalEngine
from paraspark.engine.spark.engine import SparkEngine
from paraspark.tasks.corpus import hash_of
from tests.support import BIN, record, run, table

pytestmark = pytest.mark.usefixtures("encoder", "network")

FRAMES = [
    "How do I {} my {}?",
    "How can I {} my {}?",
    "Hi, I want to {} my {}.",
    "I can't {} my {}.",
]
VERBS, THINGS = ["reset", "change", "update"], ["password", "PIN", "address", "3 cards"]
OPENING = " ".join(f"Clause {n} covers the bank's fees in zone {n}." for n in range(16))


def corpus(seed, count=40):
    """With copies, rewordings, long texts, blanks, keys of mixed spelling and tied votes."""
    draw = random.Random(seed)

    def text():
        asked = draw.choice(FRAMES).format(draw.choice(VERBS), draw.choice(THINGS))
        return draw.choice([asked] * 12 + [f"<p>{asked}</p>", f"{OPENING} {asked}", " ", None])

    rows = [(text(), draw.choice([7.0, 7.0, 8.5, None]), draw.randrange(3)) for _ in range(count)]
    frame = pd.DataFrame(rows, columns=["text", "shop", "votes"])
    return frame.assign(id=[dt.date(2000 + seed, 1, 1) + dt.timedelta(n) for n in range(count)])


def saved(frame, path):
    frame.to_parquet(path, index=False)
    return path


def assert_same_output(first, second):
    facts = record(first), record(second)
    for key in ("files", "rows", "mined", "search", "store", "warnings"):
        assert facts[0].get(key) == facts[1].get(key), key
    assert facts[0]["mined"]["duplicates"] > 2
    for name in (name for name in facts[0]["files"] if name.endswith(".parquet")):
        assert pq.read_table(first / name).equals(pq.read_table(second / name)), name
    assert record(first, "metrics") == record(second, "metrics")


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, "--within shop --keep-by votes --explain"),
        *(
            pytest.param(seed, options, marks=pytest.mark.slow)
            for seed, options in enumerate(
                [
                    "--against OTHER --within shop",
                    "--neighbours 2 --no-classifier --min-similarity 0.8",
                    "--passages --keep-by votes --effort fast",
                    "--passages --against OTHER",
                ],
                start=1,
            )
        ),
    ],
)
def test_a_seeded_corpus_is_mined_alike(job, spark, tmp_path, seed, options):
    source, other = (saved(corpus(seed + n), tmp_path / f"{n}.parquet") for n in (0, 10))
    options = options.replace("OTHER", str(other)).split()
    for engine in ("local", "spark"):
        common = "--input", source, "--id=id", "--label=votes", f"--engine={engine}"
        job("mine", *common, *options, "--output", tmp_path / engine)
        assert record(tmp_path / engine)["engine"] == engine
    assert_same_output(tmp_path / "local", tmp_path / "spark")


@pytest.mark.slow
def test_a_store_and_a_cache_go_on_under_the_other_engine(job, spark, tmp_path):
    nights = [corpus(20), corpus(21), pd.concat([corpus(22), corpus(21)[:9], corpus(20)[:9]])]
    for name, engines in (("one", ["local"] * 3), ("both", ["local", "spark", "local"])):
        for number, (rows, engine) in enumerate(zip(nights, engines, strict=True)):
            options = "--id=id", "--within=shop", "--keep-by=votes", "--label=votes"
            options += "--store", tmp_path / name / "store", "--cache", tmp_path / name / "cache"
            source, output = saved(rows, tmp_path / "in.parquet"), tmp_path / name / str(number)
            job("mine", "--input", source, *options, f"--engine={engine}", "--output", output)
    for number in "012":
        assert_same_output(tmp_path / "one" / number, tmp_path / "both" / number)
        assert len({str(record(tmp_path / n / number)["texts"]) for n in ("one", "both")}) == 1


def test_values_are_spelled_and_hashed_as_spark_does(spark):
    """A store knows ids, keys and labels by these."""
    draw, count = np.random.default_rng(0), 300
    numbers = np.round(draw.normal(size=count), 3) * 10.0 ** draw.integers(-9, 12, count)
    numbers[:5] = 0, -0.0, np.nan, -np.inf, 1e7
    times = draw.integers(0, 4 * 10**9, count) * 10**6 + draw.choice([0, 5, 120_000], count)
    columns = {
        "double": numbers,
        "float": (numbers / 1e5).astype(np.float32),
        "instant": pa.array(times, pa.timestamp("us", "UTC")),
        "clock": pa.array(times, pa.timestamp("us")),
        "day": pa.array((times // 86_400e6).astype(np.int32), pa.date32()),
        "decimal": pa.array(
            [Decimal(int(n) % 999).scaleb(-9) for n in times], pa.decimal128(12, 9)
        ),
        "flag": times % 2 == 0,
        "bytes": [f"año {n}".encode() for n in times],
    }
    given, here = pa.table(columns), LocalEngine()
    kinds = here.types(rows := here.from_arrow(given))
    texts = here.cast(rows, **dict.fromkeys(columns, "string"))
    there = SparkEngine(spark).from_arrow(given)
    assert dict(there.dtypes) == kinds
    assert texts.to_pylist() == [
        row.asDict() for row in there.select(*(there[c].cast("string") for c in columns)).collect()
    ]
    assert here.cast(texts, **kinds)[5:].to_pylist() == rows[5:].to_pylist()
    hashes = spark.sql("SELECT xxhash64(array('ñ', '', '7')), xxhash64('نص')").first()
    assert tuple(hashes) == (hash_of("ñ", "", "7"), hash_of("نص"))


def test_the_command_needs_no_java(tmp_path):
    source = saved(corpus(0), tmp_path / "in.parquet")
    options = (
        "--input",
        source,
        "--id=id",
        "--store",
        tmp_path / "store",
        "--output",
        tmp_path / "o",
    )
    said = run("paraspark", "mine", *options, JAVA_HOME=str(tmp_path / "none"), PATH=str(BIN))
    assert "Spark" not in said
    assert not table(tmp_path / "o", "groups").is_representative.all()
    shutil.rmtree(tmp_path / "o")
    said = run("paraspark", "mine", *options, "--engine=spark", JAVA_HOME=str(tmp_path), status=2)
    assert "Java was not found" in said


@pytest.mark.parametrize("past", ["rows", "bytes", "store", "hadoop"])
def test_the_command_says_once_that_it_hands_over(job, tmp_path, monkeypatch, past):
    source, engines = saved(corpus(0), tmp_path / "in.parquet"), []
    arguments = "mine", "--input", source, "--id=id", "--no-classifier", "--store", tmp_path / "s"
    if past == "store":
        assert "Handing over" not in job(*arguments, "--output", tmp_path / "first")
    if past == "hadoop":
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    else:
        limit = {"rows": ("MOST_ROWS", 39), "bytes": ("MOST_BYTES", 99), "store": ("MOST_ROWS", 50)}
        monkeypatch.setattr(local, *limit[past])

    def no_java(*_, **__):
        engines.append("spark")
        raise UserError("Java was not found.")

    monkeypatch.setattr("paraspark.run.lifecycle._on_spark", no_java)
    said = job(*arguments, "--output", tmp_path / "out", status=2)
    assert (said.count("Handing over to Spark"), engines) == (1, ["spark"])
    assert not (tmp_path / "out").exists()
    job(*arguments, "--output", tmp_path / "out", "--engine=local")


@pytest.mark.slow
def test_a_run_that_was_handed_over_ends_on_spark(job, spark, tmp_path, monkeypatch):
    monkeypatch.setattr(local, "MOST_ROWS", 10)
    arguments = "score", "--dataset=sample", "--no-classifier", "--output", tmp_path
    job(*arguments)
    assert record(tmp_path)["engine"] == "spark"
    assert "finished already" in job(*arguments, "--skip-finished", "--engine=local")


def test_spark_submit_and_the_papers_take_no_local_engine(caplog):
    assert run_job("mine", ["--engine=local"]) == 2
    assert run_job("arabic_kmeans", ["--engine=local"], on_spark=False) == 2
    assert caplog.text.count("always runs on Spark") == 2
