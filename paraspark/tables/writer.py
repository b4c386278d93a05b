"""The one writer. Every table is first written as Parquet, so its UDFs run once."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.formats.json_lines import write_json_lines
from paraspark.formats.spreadsheet import CELL_CHARACTERS, write_spreadsheet
from paraspark.progress import note
from paraspark.runtime.scratch import stored_rows, write_and_reopen
from paraspark.runtime.storage import Storage
from paraspark.tables.table import Table

ROWS_PER_PART = 200_000
SHEET_ROWS = 1_000_000  # Excel shows 1,048,576 and drops the rest.


def in_row_order(rows: DataFrame, total: int, *, by: str = "row") -> DataFrame:
    """Sort by a row number below `total`. `orderBy` would run the UDFs twice, once to sample."""
    parts = max(1, math.ceil(total / ROWS_PER_PART))
    part = F.floor(F.col(by) / ROWS_PER_PART).cast("int")
    return rows.repartitionById(parts, part).sortWithinPartitions(by)


@dataclass(frozen=True)
class Writer:
    storage: Storage
    folder: str
    scratch: str
    format: str
    warn: Callable[[str], None] = note

    def write_results(
        self,
        name: str,
        rows: DataFrame,
        table: Table,
        results: Sequence[str],
        *then_by: str,
        yielding: Collection[str] = (),
    ) -> DataFrame:
        """Write the input's columns, `row` and `results`, and return those same columns."""
        names = table.output_names(["row", *results], yielding)
        ordered = in_row_order(rows.select(*names), table.count).sortWithinPartitions(
            "row", *then_by
        )
        return self.write(name, ordered.toDF(*names.values())).toDF(*names)

    def write(self, name: str, rows: DataFrame) -> DataFrame:
        """Write a table as it stands, and return it as read back."""
        target = f"{self.folder}/{name}"
        parquet = target if self.format == "parquet" else f"{self.scratch}/table-{name}"
        written = write_and_reopen(rows, parquet)
        if self.format == "jsonl":
            self._write_json_lines(parquet, target)
        elif self.format == "csv" and (long := self._write_sheets(parquet, target, rows.columns)):
            self.warn(
                f"{name}/ has {long:,} cell(s) past Excel's {CELL_CHARACTERS:,} characters. "
                "They are written whole, and Excel will break up their rows."
            )
        return written

    def _write_json_lines(self, parquet: str, target: str) -> None:
        with self.storage.new_file(f"{target}/part-00000.jsonl") as path:
            write_json_lines(path, stored_rows(self.storage, parquet))

    def _write_sheets(self, parquet: str, target: str, names: list[str]) -> int:
        """Returns the number of cells that are too long for Excel."""
        rows = (list(row.values()) for row in stored_rows(self.storage, parquet))
        overlong = 0
        for number in count():
            first = list(islice(rows, 1))
            if number and not first:
                break
            with self.storage.new_file(f"{target}/part-{number:05}.csv") as path:
                overlong += write_spreadsheet(
                    path, names, chain(first, islice(rows, SHEET_ROWS - 1))
                )
        return overlong
