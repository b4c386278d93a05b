"""Every setting of every job: its name, default, help text and the jobs that take it."""

from dataclasses import dataclass, field, fields
from typing import Any

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

KMEANS = ("arabic_kmeans",)
PAIR_JOBS = KMEANS
TABLE_JOBS = PAIR_JOBS
DATASETS = (
    "sample",
    "arabic-benchmark",
    "arabic-benchmark-first-revision",
    "parmex-train",
    "parmex-val",
    "parmex-test",
)


def option(default: Any, jobs: tuple[str, ...], help: str, **parsing: Any) -> Any:
    """A field that is also an option. `parsing` is for argparse, plus `between=(low, high)`."""
    return field(default=default, metadata={"jobs": jobs, "help": help, **parsing})


@dataclass(frozen=True)
class Settings:
    job: str

    input: str | None = option(
        None,
        TABLE_JOBS,
        "file, folder, glob or Hadoop URI: CSV, TSV, JSON Lines, Parquet, xlsx or .txt",
        metavar="PATH",
    )
    dataset: str | None = option(
        None,
        TABLE_JOBS,
        f"a known data set in place of --input: {', '.join(DATASETS)}",
        choices=DATASETS,
        metavar="NAME",
    )
    text1: str | None = option(
        None, PAIR_JOBS, "the first text: a column's name, or its position from 1", metavar="COLUMN"
    )
    text2: str | None = option(None, PAIR_JOBS, "the second text", metavar="COLUMN")
    id: str | None = option(None, TABLE_JOBS, "a column of unique ids", metavar="COLUMN")
    no_header: bool = option(False, TABLE_JOBS, "the first row is data")
    delimiter: str | None = option(
        None, TABLE_JOBS, "one character, or 'tab' (default: found from the file)", metavar="CHAR"
    )
    sheet: str | None = option(
        None, TABLE_JOBS, "a workbook's sheet: its name, or its position from 1", metavar="NAME"
    )
    encoding: str | None = option(
        None,
        TABLE_JOBS,
        "such as utf-16, windows-1252 or windows-1256 (default: UTF-8)",
        metavar="NAME",
    )
    bad_rows: str = option(
        "stop",
        TABLE_JOBS,
        "a malformed row stops the job, or goes to rejected/",
        choices=("stop", "reject"),
    )

    label: str | None = option(None, PAIR_JOBS, "the paraphrase label", metavar="COLUMN")
    positive: str | None = option(
        None,
        PAIR_JOBS,
        "the label that means paraphrase; not needed for 1/0, true/false, yes/no or p/np",
        metavar="VALUE",
    )
    no_labels: bool = option(False, PAIR_JOBS, "ignore any labels")
    similar: str | None = option(
        None, KMEANS, "the raters' majority verdict on similarity", metavar="COLUMN"
    )
    votes: str | None = option(
        None, KMEANS, "each rater's verdict on similarity, in place of --similar", metavar="A,B,C"
    )
    rating: str | None = option(None, KMEANS, "a mean similarity rating", metavar="COLUMN")
    scale: tuple[float, float] | None = option(
        None,
        KMEANS,
        "the rating's scale; similar from its midpoint up",
        type=float,
        nargs=2,
        metavar=("MIN", "MAX"),
    )

    output: str | None = option(
        None,
        TABLE_JOBS,
        "folder or Hadoop URI (default: a new folder under output/)",
        metavar="DIR",
    )
    overwrite: bool = option(False, TABLE_JOBS, "replace an earlier run's output")
    skip_finished: bool = option(
        False, TABLE_JOBS, "do nothing if the output is finished, from the same input and settings"
    )
    output_format: str = option(
        "parquet", TABLE_JOBS, "csv is for spreadsheets", choices=("parquet", "jsonl", "csv")
    )
    max_unscored: float = option(
        0.5,
        TABLE_JOBS,
        "fail if a larger share of the rows gets no score",
        type=float,
        between=(0, 1),
        metavar="SHARE",
    )

    encoder: str | None = option(
        None,
        TABLE_JOBS,
        f"a sentence-transformers hub name or folder; bare, {DEFAULT_ENCODER}",
        nargs="?",
        const=DEFAULT_ENCODER,
        metavar="NAME",
    )
    precision: str | None = option(
        None,
        TABLE_JOBS,
        "the encoder's arithmetic (default: int8 on CPU)",
        choices=("int8", "float32"),
    )
    device: str = option("cpu", TABLE_JOBS, "where executors encode", choices=("cpu", "cuda"))
    cache: str | None = option(
        None, TABLE_JOBS, "keep costly results for each text here, between runs", metavar="DIR"
    )
    seed: int = option(
        0, TABLE_JOBS, "for everything random", type=int, between=(0, 2**31 - 1), metavar="N"
    )

    vectors: tuple[str, ...] = option(
        (),
        KMEANS,
        "pre-trained word vectors; repeat it to compare several",
        action="append",
        metavar="PATH",
    )
    trust_pickle: bool = option(
        False, KMEANS, "load gensim and AraVec files, which are pickles and can run code"
    )
    k: int | None = option(
        None,
        KMEANS,
        "the number of clusters (default: half the sentences)",
        type=int,
        between=(1, None),
        metavar="N",
    )

    def as_dict(self) -> dict[str, Any]:
        """The settings that this job takes."""
        return {
            f.name: getattr(self, f.name)
            for f in fields(self)
            if self.job in f.metadata.get("jobs", ())
        }
