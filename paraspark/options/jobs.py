"""Which groups of options each job takes."""

from dataclasses import dataclass
from typing import ClassVar, TypeVar

from paraspark.errors import UserError
from paraspark.options import files, models
from paraspark.options.values import option


@dataclass(frozen=True)
class TableJob:
    """A job that reads a table and writes a folder. `sample` is its bundled input."""

    name: ClassVar[str]
    sample: ClassVar[str] = "spanish.csv"

    source: files.InputOptions
    target: files.OutputOptions
    work: models.WorkOptions

    def __post_init__(self) -> None:
        if self.target.output and not (self.source.input or self.source.dataset):
            raise UserError("With --output, name the input too: --input PATH, or --dataset sample.")


Job = TypeVar("Job", bound=TableJob)


@dataclass(frozen=True)
class ArabicKMeansJob(TableJob):
    """Cluster pairs of sentences with K-means, as in Alian & Awajan's study."""

    name = "arabic_kmeans"
    sample = "arabic.csv"

    columns: files.PairColumns
    labels: files.RaterOptions
    kmeans: models.KMeansOptions
    embedding: models.EncoderOptions


@dataclass(frozen=True)
class SpanishVotingJob(TableJob):
    """Train Meque et al.'s soft vote on back-translated Spanish pairs."""

    name = "spanish_voting"

    columns: files.PairColumns
    labels: files.LabelOptions
    embedding: models.EncoderOptions
    translation: models.TranslationOptions
    vote: models.VoteOptions


@dataclass(frozen=True)
class TrainJob(TableJob):
    """Train paraspark's own classifier on labelled pairs."""

    name = "train"

    columns: files.PairColumns
    labels: files.LabelOptions
    training: models.TrainingOptions


@dataclass(frozen=True)
class ScoreJob(TableJob):
    """Say for each pair whether its two texts mean the same."""

    name = "score"

    columns: files.PairColumns
    labels: files.RatingOptions
    scoring: models.ModelOptions
    explain: bool = option(False, "add the reasons for each decision, and the unmatched words")
    submission: bool = option(False, "also write PAR-MEX's submission.txt")


@dataclass(frozen=True)
class MineOptions:
    """What the job shares with the Python function."""

    columns: files.CorpusColumns
    other: files.AgainstOptions
    mining: files.MiningOptions
    search: models.SearchOptions
    scoring: models.ModelOptions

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
    sample = "corpus.txt"


@dataclass(frozen=True)
class SuggestJob(TableJob):
    """Choose the pairs that are most worth labelling, among pairs or in a corpus."""

    name = "suggest"
    sample = "corpus.txt"

    columns: files.PairOrTextColumns
    labels: files.LabelOptions
    suggestion: models.SuggestionOptions
    search: models.SearchOptions
    scoring: models.ModelOptions

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring.no_classifier or self.scoring.threshold is not None:
            raise UserError(
                "suggest goes by a model's doubt, so it takes no --no-classifier or --threshold."
            )

    def as_mining(self) -> MineOptions:
        columns = files.CorpusColumns(self.columns.id, self.columns.text)
        others = files.AgainstOptions(), files.MiningOptions()
        return MineOptions(columns, *others, self.search, self.scoring)


@dataclass(frozen=True)
class PruneCacheJob(models.CacheOptions):
    """Delete the parts of a --cache that are no longer used."""

    name: ClassVar[str] = "prune_cache"

    unused_days: float | None = option(
        None, "delete what no run has used for this long", "N", type=float, between=(0, None)
    )


@dataclass(frozen=True)
class CompareCommand:
    """Explain one pair of texts, without Spark or Java."""

    name: ClassVar[str] = "compare"

    scoring: models.ModelOptions
    json: bool = option(False, "print JSON, for programs")


@dataclass(frozen=True)
class FetchCommand:
    """Download and convert the models into a folder, for --models."""

    name: ClassVar[str] = "fetch"

    scoring: models.ModelOptions
    judge: str | None = option(None, "also this entailment model, for train --judge", "NAME")
