"""mine's options."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from paraspark.core.errors import UserError
from paraspark.core.options import DefaultFloat, DefaultInt, option, with_values
from paraspark.model.options import SHARE, CacheOptions, ModelOptions
from paraspark.tasks.options import AgainstOptions, KeyOptions, TableJob, TextColumns

# In a search for leaks a miss costs more than a false alarm.
LEAK_SIMILARITY = 0.6


@dataclass(frozen=True)
class CorpusColumns(TextColumns):
    keep_by: str | None = option(
        None,
        "keep the row with the highest number or latest date here, not the earliest row",
        "COLUMN",
    )


@dataclass(frozen=True)
class MiningOptions(KeyOptions):
    store: str | None = option(
        None, "what earlier runs kept: the input is matched against it, and added to it", "DIR"
    )
    night: str | None = option(
        None,
        "the input's name in the store, such as its day: it replaces the input that had it",
        "NAME",
    )
    keep: str | None = option(
        None, "ids that are never deleted, in a column id, as the report saves them", "FILE"
    )
    passages: bool = option(False, "match the sentences inside long texts")
    explain: bool = option(False, "add the reasons for each decision, and the unmatched words")


@dataclass(frozen=True)
class SearchOptions:
    min_similarity: float | None = option(
        None,
        "the lowest cosine of a candidate pair (default: the lowest that the model can accept; "
        f"with --no-classifier, 0.9; else with --passages and --against, {LEAK_SIMILARITY})",
        **SHARE,
    )
    neighbours: int = option(
        DefaultInt(10), "the most candidates that a text proposes", "N", type=int, between=(1, 1000)
    )
    search_recall: float = option(
        DefaultFloat(0.98), "the share of exact search's candidates to find", **SHARE
    )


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

    def with_lowest_similarity(self, models: float) -> Self:
        """Unless it was given, it is the model's."""
        if self.search.min_similarity is not None:
            return self
        is_wider = self.seeks_leaks and not self.scoring.no_classifier
        return with_values(self, {"min_similarity": LEAK_SIMILARITY if is_wider else models})

    @property
    def lowest_similarity(self) -> float:
        assert self.search.min_similarity is not None, "It depends on the model."
        return self.search.min_similarity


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

    def resolved(self) -> dict[str, Any]:
        """A store's defaults are its own, and never change."""
        return {} if self.store else self.scoring.resolved()


@dataclass(frozen=True)
class ForgetJob(CacheOptions):
    """Remove rows from a store."""

    name: ClassVar[str] = "forget"

    store: str | None = option(None, "the store", "DIR")
    ids: str | None = option(None, "the rows to remove: a table with a column id", "FILE")
    model: str | None = option(None, "the store's trained model, if it has moved", "NAME")
    models: str | None = option(None, "a folder of `paraspark fetch`", "DIR")
    engine: str | None = option(
        None, "run in this process, or on Spark", choices=("local", "spark")
    )

    def __post_init__(self) -> None:
        if not (self.store and self.ids):
            raise UserError("Say what to forget, as in --store store/ --ids ids.csv.")
