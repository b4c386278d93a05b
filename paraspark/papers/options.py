"""The options of the two studies."""

from dataclasses import dataclass

from paraspark.core.errors import UserError
from paraspark.core.options import option
from paraspark.io.options import LabelOptions, PairColumns, RaterOptions
from paraspark.model.options import EncoderOptions, TranslationOptions
from paraspark.tasks.options import TableJob


@dataclass(frozen=True)
class VoteOptions:
    features: str = option("words,syntax,encoder,spacy", "the feature families to use", "A,B")
    vote_weights: tuple[float, float, float] = option(
        (1, 1, 1), "each voter's weight", "MLP LR SVM", type=float, nargs=3, between=(0, None)
    )

    def __post_init__(self) -> None:
        if not any(self.vote_weights):
            raise UserError("--vote-weights must give some voter a weight above 0.")


@dataclass(frozen=True)
class KMeansOptions:
    vectors: tuple[str, ...] = option(
        (), "pre-trained word vectors; repeat it to compare several", "PATH", action="append"
    )
    trust_pickle: bool = option(
        False, "load gensim and AraVec files, which are pickles and can run code"
    )
    k: int | None = option(
        None,
        "the number of clusters (default: half the sentences)",
        "N",
        type=int,
        between=(1, None),
    )


@dataclass(frozen=True)
class ArabicKMeansJob(TableJob):
    """Cluster pairs of sentences with K-means, as in Alian & Awajan's study."""

    name = "arabic_kmeans"
    main = "paraspark.papers.arabic_kmeans:main"
    needs_spark = True
    sample = "arabic.csv"

    columns: PairColumns
    labels: RaterOptions
    kmeans: KMeansOptions
    embedding: EncoderOptions


@dataclass(frozen=True)
class SpanishVotingJob(TableJob):
    """Train Meque et al.'s soft vote on back-translated Spanish pairs."""

    name = "spanish_voting"
    main = "paraspark.papers.spanish_voting:main"
    needs_spark = True

    columns: PairColumns
    labels: LabelOptions
    embedding: EncoderOptions
    translation: TranslationOptions
    vote: VoteOptions
