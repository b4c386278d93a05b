def rows(table):
    return [tuple(row) for row in table.rows.orderBy("row").collect()]


def texts(table, column):
    return [text for (text,) in table.rows.orderBy("row").select(table.text(column)).collect()]
