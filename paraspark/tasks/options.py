"""The options that jobs share, and those of score, match, topics and leaks."""

from dataclasses import astuple, dataclass, field
from typing import Any, ClassVar, TypeVar

from paraspark.core.errors import UserError
from paraspark.core.options import option
from paraspark.io.options import (
    BY_NAME_OR_PLACE,
    IdColumn,
    InputOptions,
    OutputOptions,
    PairColumns,
    RatingOptions,
)
from paraspark.model.options import SHARE, ModelOptions, WorkOptions

TOPIC_SIMILARITY = 0.22  # Chosen by builders/topic_cut.py.


@dataclass(frozen=True)
class TableJob:
    """A job that reads a table and writes a folder. `main` names the function that does its work,
    and `sample` is its bundled input, as `second_sample` is for `--against`."""

    name: ClassVar[str]
    main: ClassVar[str]
    sample: ClassVar[str] = "spanish.csv"
    second_sample: ClassVar[str | None] = None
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


@dataclass(frozen=True)
class TextColumns(IdColumn):
    text: str | None = option(
        None,
        f"the columns with a row's text, each {BY_NAME_OR_PLACE}; messages.prompt is a chat "
        "without its answers (default: all that have a usual name for text; for match, topics and "
        "leaks, without the answers)",
        "A,B",
    )


@dataclass(frozen=True)
class KeyOptions:
    within: str | None = option(None, "only rows that agree in these columns can match", "A,B")
    label: str | None = option(
        None, "a column in which true matches agree, to measure the run against", "COLUMN"
    )

    def __post_init__(self) -> None:
        if self.within and not all(self.keys):
            raise UserError("--within has an empty name among its columns. Is a variable unset?")

    @property
    def keys(self) -> list[str]:
        return [name.strip() for name in self.within.split(",")] if self.within else []


@dataclass(frozen=True)
class AgainstOptions:
    against: str | None = option(None, "match the input only to this second corpus", "PATH")
    against_text: str | None = option(None, "that corpus's --text", "A,B")
    against_id: str | None = option(None, "that corpus's ids", "COLUMN")
    against_encoding: str | None = option(
        None, "that corpus's encoding (default: the same as --encoding)", "NAME"
    )
    against_header_row: int | None = option(
        None, "that corpus's --header-row", "N", type=int, between=(1, None)
    )

    def __post_init__(self) -> None:
        if not self.against and any(astuple(self)):
            raise UserError("The --against-… options need --against, the second corpus.")


@dataclass(frozen=True)
class CorpusOptions:
    """What match, topics and leaks share with each other and with their Python functions."""

    columns: TextColumns
    marks: KeyOptions
    scoring: ModelOptions

    def resolved(self) -> dict[str, Any]:
        return self.scoring.resolved()


@dataclass(frozen=True)
class TwoCorporaOptions(CorpusOptions):
    other: AgainstOptions


@dataclass(frozen=True)
class TwoCorporaJob(TwoCorporaOptions, TableJob):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.source.dataset not in (None, "sample") or (
            self.source.input and not self.second_input
        ):
            raise UserError(f"{self.name} needs two tables: --input PATH --against PATH.")

    @property
    def second_input(self) -> str | None:
        return self.other.against


@dataclass(frozen=True)
class MatchJob(TwoCorporaJob):
    """Find the entry of a list, such as an FAQ, that each question asks for."""

    name = "match"
    main = "paraspark.tasks.match.job:main"
    sample, second_sample = "questions.csv", "faq.csv"


@dataclass(frozen=True)
class LeaksJob(TwoCorporaJob):
    """Find the rows of a test set that are in the training data."""

    name = "leaks"
    main = "paraspark.tasks.leaks.job:main"
    sample, second_sample = "test-set.csv", "training-set.csv"


@dataclass(frozen=True)
class TopicsOptions(CorpusOptions):
    min_similarity: float = option(
        TOPIC_SIMILARITY,
        "how alike a topic's texts must be; higher gives narrower topics",
        **SHARE,
    )
    date: str | None = option(
        None, "a column of dates: show each topic by week, and which are new or growing", "COLUMN"
    )

    def __post_init__(self) -> None:
        if self.scoring.threshold is not None:
            raise UserError("topics has no --threshold. For narrower ones, raise --min-similarity.")


@dataclass(frozen=True)
class TopicsJob(TopicsOptions, TableJob):
    """Rank what people ask most."""

    name = "topics"
    main = "paraspark.tasks.topics.job:main"
    sample = "questions.csv"

    def __post_init__(self) -> None:
        TableJob.__post_init__(self)
        super().__post_init__()
