"""mine's options."""

from dataclasses import astuple, dataclass
from typing import Any, Self

from paraspark.core.errors import UserError
from paraspark.core.options import DefaultFloat, DefaultInt, option, with_values
from paraspark.io.options import BY_NAME_OR_PLACE, IdColumn
from paraspark.model.options import SHARE, ModelOptions
from paraspark.tasks.options import TableJob

# mine's lowest similarity: for a classifier to judge, and for a match without one.
CANDIDATE_SIMILARITY = 0.8
DUPLICATE_SIMILARITY = 0.9
# In a search for leaks a miss costs more than a false alarm.
LEAK_SIMILARITY = 0.6


@dataclass(frozen=True)
class CorpusColumns(IdColumn):
    text: str | None = option(None, f"the text: {BY_NAME_OR_PLACE}", "COLUMN")
    keep_by: str | None = option(
        None,
        "keep the row with the highest number or latest date here, not the earliest row",
        "COLUMN",
    )


@dataclass(frozen=True)
class MiningOptions:
    store: str | None = option(
        None, "what earlier runs kept: the input is matched against it, and added to it", "DIR"
    )
    within: str | None = option(None, "only rows that agree in these columns can match", "A,B")
    passages: bool = option(False, "match the sentences inside long texts")
    explain: bool = option(False, "add the reasons for each decision, and the unmatched words")
    label: str | None = option(
        None, "a column in which true duplicates agree, to measure the run against", "COLUMN"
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
    against_text: str | None = option(None, "that corpus's text", "COLUMN")
    against_id: str | None = option(None, "that corpus's unique ids", "COLUMN")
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
class SearchOptions:
    min_similarity: float | None = option(
        None,
        f"the lowest cosine of a candidate pair (default: {CANDIDATE_SIMILARITY}; with "
        f"--no-classifier, {DUPLICATE_SIMILARITY}; "
        f"else with --passages and --against, {LEAK_SIMILARITY})",
        **SHARE,
    )
    neighbours: int = option(
        DefaultInt(10), "the most candidates that a text proposes", "N", type=int, between=(1, 1000)
    )
    search_recall: float = option(
        DefaultFloat(0.98), "the share of exact search's candidates to find", **SHARE
    )

    def lowest_similarity(self, *, no_classifier: bool, leaks: bool = False) -> float:
        """Without a classifier the cut alone decides, so by default it is higher."""
        candidate = LEAK_SIMILARITY if leaks else CANDIDATE_SIMILARITY
        default = DUPLICATE_SIMILARITY if no_classifier else candidate
        return default if self.min_similarity is None else self.min_similarity


@dataclass(frozen=True)
class MineOptions:
    """What the job shares with the Python function."""

    columns: CorpusColumns
    other: AgainstOptions
    mining: MiningOptions
    search: SearchOptions
    scoring: ModelOptions

    @property
    def seeks_leaks(self) -> bool:
        """Then sentences are matched as `score` would, and not with the caution of deleting."""
        return self.mining.passages and bool(self.other.against)

    @property
    def lowest_similarity(self) -> float:
        no_classifier = self.scoring.no_classifier
        return self.search.lowest_similarity(no_classifier=no_classifier, leaks=self.seeks_leaks)


@dataclass(frozen=True)
class MineJob(MineOptions, TableJob):
    """Find the paraphrases in a corpus, and de-duplicate it."""

    name = "mine"
    main = "paraspark.tasks.mine.job:main"
    sample = "corpus.txt"

    @property
    def second_input(self) -> str | None:
        return self.other.against

    @property
    def store(self) -> str | None:
        return self.mining.store

    # A store's defaults are its own, and never change.

    def resolved(self) -> dict[str, Any]:
        return {} if self.store else self.scoring.resolved()

    def with_defaults(self) -> Self:
        return self if self.store else with_values(self, {"min_similarity": self.lowest_similarity})
