"""Options about the input, its columns and the output."""

from dataclasses import dataclass

from paraspark.core.errors import UserError
from paraspark.core.options import option

DATASETS = (
    *("sample", "arabic-benchmark", "arabic-benchmark-first-revision"),
    *("parmex-train", "parmex-val", "parmex-test"),
)
# The endings, which are also the values of --input-format, and the format that each tells.
FORMATS = {
    **{name: name for name in ("csv", "tsv", "txt", "xlsx", "parquet")},
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json"),
    **dict.fromkeys(("arrow", "arrows", "feather", "ipc"), "arrow"),
}
BY_NAME_OR_PLACE = "a column's name, its position from 1, or a dotted name such as doc.text"


@dataclass(frozen=True)
class InputOptions:
    input: str | None = option(
        None,
        "file, folder, glob or Hadoop URI: CSV, TSV, JSON, Parquet, Delta, Arrow, xlsx or .txt; "
        "or table:NAME",
        "PATH",
    )
    dataset: str | None = option(
        None,
        f"a known data set in place of --input: {', '.join(DATASETS)}",
        "NAME",
        choices=DATASETS,
    )
    input_format: str | None = option(
        None,
        f"where the ending does not tell: {', '.join(FORMATS)}",
        "NAME",
        choices=tuple(FORMATS),
    )
    no_header: bool = option(False, "the first row is data")
    header_row: int | None = option(
        None,
        "the header's line, from 1 (default: found from the file)",
        "N",
        type=int,
        between=(1, None),
    )
    quoting: str | None = option(
        None,
        "how a quote inside a quoted cell is written; none if quotes are only text (default: found "
        "from the file)",
        choices=("doubled", "backslash", "none"),
    )
    delimiter: str | None = option(
        None, "one character, or 'tab' (default: found from the file)", "CHAR"
    )
    sheet: str | None = option(None, "a workbook's sheet: its name, or its position from 1", "NAME")
    encoding: str | None = option(
        None, "such as utf-16, windows-1252 or windows-1256 (default: UTF-8)", "NAME"
    )
    bad_rows: str = option(
        "stop", "a malformed row stops the job, or goes to rejected/", choices=("stop", "reject")
    )


@dataclass(frozen=True)
class IdColumn:
    id: str | None = option(None, "a column of unique ids", "COLUMN")


@dataclass(frozen=True)
class PairColumns(IdColumn):
    text1: str | None = option(None, f"the first text: {BY_NAME_OR_PLACE}", "COLUMN")
    text2: str | None = option(None, "the second text", "COLUMN")


@dataclass(frozen=True)
class LabelOptions:
    label: str | None = option(None, "the paraphrase label", "COLUMN")
    positive: str | None = option(
        None,
        "the label that means paraphrase; not needed for 1/0, true/false, yes/no or p/np",
        "VALUE",
    )
    no_labels: bool = option(False, "ignore any labels")


@dataclass(frozen=True)
class RatingOptions(LabelOptions):
    rating: str | None = option(None, "a mean similarity rating", "COLUMN")


@dataclass(frozen=True)
class RaterOptions(RatingOptions):
    similar: str | None = option(None, "the raters' majority verdict on similarity", "COLUMN")
    votes: str | None = option(
        None, "each rater's verdict on similarity, in place of --similar", "A,B,C"
    )
    scale: tuple[float, float] | None = option(
        None, "the rating's scale; similar from its midpoint up", "MIN MAX", type=float, nargs=2
    )

    def __post_init__(self) -> None:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise UserError(
                "--scale takes the lowest rating and then the highest, as in --scale 0 4."
            )


@dataclass(frozen=True)
class OutputOptions:
    output: str | None = option(
        None, "folder or Hadoop URI (default: a new folder under output/)", "DIR"
    )
    overwrite: bool = option(False, "replace an earlier run's output")
    skip_finished: bool = option(
        False, "do nothing if the output is finished, from the same input and settings"
    )
    output_format: str = option(
        "parquet", "csv is for spreadsheets", choices=("parquet", "jsonl", "csv", "delta")
    )
    max_unscored: float = option(
        0.5, "fail if a larger share of the rows gets no score", "SHARE", type=float, between=(0, 1)
    )
