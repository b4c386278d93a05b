def values(engine, rows):
    """Each row's values, in the order of the first column."""
    found = rows.collect() if engine.name == "spark" else map(dict.values, rows.to_pylist())
    return sorted(map(tuple, found), key=lambda row: row[0])


def rows(table):
    return values(table.engine, table.rows)


def texts(table, column):
    return [text for _, text in values(table.engine, table.texts(column))]
