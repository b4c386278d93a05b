import itertools

import pytest

from paraspark.io.reader import Reader
from paraspark.io.records import Layout
from paraspark.io.sources import find_source
from paraspark.io.writer import Writer


@pytest.fixture
def read(engine, tmp_path):
    numbers = itertools.count()

    def read(given, named_format=None, *, reject=False, **layout):
        if "\n" in str(given):
            (tmp_path / "in.csv").write_text(given)
            given = tmp_path / "in.csv"
        staging = f"file:{tmp_path}/staging [{next(numbers)}]"
        reader = Reader(engine, staging, Layout(**layout, whole_rows=True), reject)
        table, rejected = reader.read(find_source(engine.storage, str(given), named_format))
        return (table, rejected) if reject else table

    return read


@pytest.fixture
def write(engine, tmp_path):
    """Writes a table as a job would, and returns the folder."""
    numbers = itertools.count()

    def write(table, kind):
        folder = tmp_path / f"written-{next(numbers)}"
        writer = Writer(engine, f"file:{folder}", f"file:{folder}-scratch", kind)
        writer.write_results("pairs", engine.select(table.rows, "row"), table, [])
        return folder / "pairs"

    return write
