import itertools

import pytest

from paraspark.formats.records import Layout
from paraspark.tables.reader import Reader
from paraspark.tables.sources import find_source
from paraspark.tables.writer import Writer


@pytest.fixture
def read(spark, storage, tmp_path):
    numbers = itertools.count()

    def read(given, named_format=None, *, reject=False, **layout):
        if "\n" in str(given):
            (tmp_path / "in.csv").write_text(given)
            given = tmp_path / "in.csv"
        staging = f"file:{tmp_path}/staging [{next(numbers)}]"
        reader = Reader(spark, storage, staging, Layout(**layout), reject, lines=True)
        table, rejected = reader.read(find_source(storage, str(given), named_format))
        return (table, rejected) if reject else table

    return read


@pytest.fixture
def write(storage, tmp_path):
    """Writes a table as a job would, after a shuffle, and returns the folder."""
    numbers = itertools.count()

    def write(table, kind):
        folder = tmp_path / f"written-{next(numbers)}"
        writer = Writer(storage, f"file:{folder}", f"file:{folder}-scratch", kind)
        writer.write_results("pairs", table.rows.repartition(2), table, [])
        return folder / "pairs"

    return write
