from hypothesis import HealthCheck, settings

from paraspark.io.delimited import read_delimited
from paraspark.io.header_row import two_ways
from paraspark.io.records import Layout, column_key

reuses_tmp_path = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def parse(path, reader=read_delimited, expected=("text1", "text2"), **layout):
    layout = Layout(expected=frozenset(expected), **layout)
    with reader(path, path.name, layout) as grid:
        records = list(grid.records)
    if grid.possible_headers:
        raise two_ways(path.name, *grid.possible_headers, layout)
    rows = [(r.line, r.fault) if r.fault else list(r.cells) for r in records]
    return [column_key(name) for name in grid.names], rows
