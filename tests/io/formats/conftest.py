from functools import partial

import pytest

from paraspark.io.delimited import read_delimited
from tests.io.formats.parsing import parse


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.csv", stored_as="utf-8", **layout):
        (tmp_path / name).write_bytes(text.encode(stored_as))
        return parse(tmp_path / name, partial(read_delimited, tsv="tsv" in name), **layout)

    return read
