"""What managed Sparks do differently. None can be run here, so these follow their documentation."""

import sys
import tarfile
import zipfile

import pandas as pd
import pyspark
import pytest
from pyspark.sql import DataFrameReader, DataFrameWriter

from paraspark.cli import environment
from paraspark.core.errors import UserError
from paraspark.engine.spark import engine as engines
from paraspark.engine.spark.engine import SparkEngine
from paraspark.engine.spark.portable import is_spark_3
from tests.support import ROOT, run


def test_a_spark_3_with_newer_methods_is_still_one(monkeypatch):
    """Databricks' runtime 15.4 has `toArrow`."""
    assert not is_spark_3()
    monkeypatch.setattr(pyspark, "__version__", "3.5.0.dev0")
    assert is_spark_3()


def test_databricks_spark_is_given_its_own_name_for_a_volume(spark, monkeypatch):
    engine, paths, rows = SparkEngine(spark), [], spark.range(1)
    for kind in (DataFrameReader, DataFrameWriter):
        monkeypatch.setattr(kind, "parquet", lambda _, path, *__: paths.append(path))
    engine.read(["file:/Volumes/a/b"])
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "16.4")
    engine.write(rows, "file:/Volumes/a/b")
    engine.read(["file:/dbfs/a"])
    engine.read(["file:/tmp/Volumes/a"])
    assert paths == [
        "file:/Volumes/a/b",
        *["dbfs:/Volumes/a/b"] * 2,
        "dbfs:/a",
        "file:/tmp/Volumes/a",
    ]


@pytest.mark.slow
def test_rows_outlive_the_executors_of_dynamic_allocation(spark, mount, monkeypatch):
    session = spark.newSession()
    session.conf.set("spark.sql.legacy.setCommandRejectsSparkCoreConfs", False)
    for name, value in (("enabled", True), ("cachedExecutorIdleTimeout", "60s")):
        session.conf.set(f"spark.dynamicAllocation.{name}", value)
    monkeypatch.setattr(engines, "is_local", lambda _: False)
    with pytest.raises(UserError, match="a folder that every node reaches"):
        SparkEngine(session)
    engine = SparkEngine(session, cache="viewfs://test/data/dynamic")
    kept = engine.keep(engine.upload(pd.DataFrame({"n": [1, 2]}), {"n": "bigint"}))
    assert all("/dynamic/.paraspark-" in name for name in kept.inputFiles())
    assert list(mount.glob("dynamic/.paraspark-*/kept-*/*.parquet"))
    assert engine.count(kept) == 2


@pytest.mark.slow
def test_a_packed_package_keeps_all_its_files(tmp_path):
    numpy = environment.distribution("numpy")
    environment._pack(archive := tmp_path / "packed.tar.gz", "", [numpy])
    with tarfile.open(archive) as packed:
        assert any(name.startswith("packages/numpy/_core/tests/") for name in packed.getnames())


@pytest.mark.slow
def test_the_wheel_has_each_jobs_file(tmp_path):
    run(sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={tmp_path}")
    names = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    shipped = {name.rpartition("/data/share/paraspark/")[2] for name in names}
    assert {f"jobs/{path.name}" for path in ROOT.glob("jobs/*.py")} <= shipped
