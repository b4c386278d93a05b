"""The options that every job takes, and score's."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from paraspark.core.errors import UserError
from paraspark.core.options import option
from paraspark.io.options import InputOptions, OutputOptions, PairColumns, RatingOptions
from paraspark.model.options import ModelOptions, WorkOptions


@dataclass(frozen=True)
class TableJob:
    """A job that reads a table and writes a folder. `main` names the function that does its work,
    and `sample` is its bundled input."""

    name: ClassVar[str]
    main: ClassVar[str]
    sample: ClassVar[str] = "spanish.csv"
    needs_spark: ClassVar[bool] = False

    source: InputOptions
    target: OutputOptions
    work: WorkOptions
    engine: str | None = field(
        default=None,
        kw_only=True,
        metadata={
            "help": "run in this process, or on Spark (default: for the paraspark command, in "
            "process if the files are local and small enough)",
            "metavar": None,
            "choices": ("local", "spark"),
        },
    )

    def __post_init__(self) -> None:
        if self.target.output and not (self.source.input or self.source.dataset):
            raise UserError("With --output, name the input too: --input PATH, or --dataset sample.")

    @property
    def second_input(self) -> str | None:
        return None

    @property
    def store(self) -> str | None:
        return None

    def resolved(self) -> dict[str, Any]:
        """What its defaults come to in this release, such as its model."""
        return {}


Job = TypeVar("Job", bound=TableJob)


@dataclass(frozen=True)
class ScoreJob(TableJob):
    """Say for each pair whether its two texts mean the same."""

    name = "score"
    main = "paraspark.tasks.score:main"

    columns: PairColumns
    labels: RatingOptions
    scoring: ModelOptions
    explain: bool = option(False, "add the reasons for each decision, and the unmatched words")
    submission: bool = option(False, "also write PAR-MEX's submission.txt")

    def resolved(self) -> dict[str, Any]:
        return self.scoring.resolved()
