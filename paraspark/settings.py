"""Every setting of every job: its name, default, help text and the jobs that take it."""

from dataclasses import dataclass, field, fields
from typing import Any

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

BUILT_IN_MODEL = "builtin-1"
# mine's lowest similarity: for a classifier to judge, and for a match without one.
CANDIDATE_SIMILARITY = 0.8
DUPLICATE_SIMILARITY = 0.9

KMEANS = ("arabic_kmeans",)
SCORE = ("score",)
PRUNE = ("prune_cache",)
VOTING = ("spanish_voting",)
TRAIN = ("train",)
MINE = ("mine",)
MODEL_JOBS = SCORE + MINE
PAIR_JOBS = KMEANS + SCORE + VOTING + TRAIN
TABLE_JOBS = PAIR_JOBS + MINE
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
    text: str | None = option(
        None, MINE, "the text: a column's name, or its position from 1", metavar="COLUMN"
    )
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
    rating: str | None = option(None, KMEANS + SCORE, "a mean similarity rating", metavar="COLUMN")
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

    language: str | None = option(
        None,
        TRAIN + MODEL_JOBS,
        "whose negations and number words to know (default: each text's, by its script)",
        choices=("ar", "es", "en"),
    )
    mask: bool = option(
        False,
        TRAIN + MODEL_JOBS,
        "treat all numbers as alike, and so too URLs and e-mail addresses",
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
        None,
        TABLE_JOBS + PRUNE,
        "keep costly results for each text here, between runs",
        metavar="DIR",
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

    translator: str | None = option(
        None,
        VOTING + MODEL_JOBS,
        "for back-translation (default: apertium); google and libre send texts over the network",
        choices=("apertium", "google", "libre", "none"),
    )
    translator_url: str | None = option(
        None,
        VOTING + MODEL_JOBS,
        "the address of your LibreTranslate server, or of a proxy for Google",
        metavar="URL",
    )
    translator_rate: float = option(
        4,
        VOTING + MODEL_JOBS,
        "requests a second to an online translator, for the whole job",
        type=float,
        between=(0.001, None),
        metavar="N",
    )
    translator_timeout: float = option(
        20,
        VOTING + MODEL_JOBS,
        "give up on a translator's answer after this long",
        type=float,
        between=(0.1, None),
        metavar="SECONDS",
    )
    spacy_model: str | None = option(
        None,
        VOTING + MODEL_JOBS,
        "a Spanish spaCy pipeline's name or folder (default: es_core_news_lg or _md)",
        metavar="NAME",
    )
    english_spacy_model: str | None = option(
        None,
        VOTING + MODEL_JOBS,
        "an English one, to compare the English translations too",
        metavar="NAME",
    )
    features: str = option(
        "words,syntax,encoder,spacy", VOTING, "the feature families to use", metavar="A,B"
    )
    vote_weights: tuple[float, float, float] = option(
        (1, 1, 1),
        VOTING,
        "each voter's weight",
        type=float,
        nargs=3,
        between=(0, None),
        metavar=("MLP", "LR", "SVM"),
    )

    target_precision: float | None = option(
        None,
        TRAIN,
        "choose the threshold for this precision, not for the best MCC",
        type=float,
        between=(0, 1),
        metavar="X",
    )
    target_recall: float | None = option(
        None, TRAIN, "or for this recall", type=float, between=(0, 1), metavar="X"
    )

    model: str | None = option(
        None,
        MODEL_JOBS,
        f"a model folder from a training job (default: {BUILT_IN_MODEL})",
        metavar="DIR",
    )
    threshold: float | None = option(
        None,
        MODEL_JOBS,
        "the probability from which a pair is a paraphrase (default: the model's)",
        type=float,
        between=(0, 1),
        metavar="X",
    )
    explain: bool = option(
        False, SCORE, "add the reasons for each decision, and the unmatched words"
    )
    submission: bool = option(False, SCORE, "also write PAR-MEX's submission.txt")
    no_classifier: bool = option(False, MODEL_JOBS, "go by the encoder's similarity alone")

    min_similarity: float | None = option(
        None,
        MINE,
        f"the lowest cosine of a candidate pair (default: {CANDIDATE_SIMILARITY}; with "
        f"--no-classifier, {DUPLICATE_SIMILARITY})",
        type=float,
        between=(0, 1),
        metavar="X",
    )
    neighbours: int = option(
        10,
        MINE,
        "the most candidates that a text proposes",
        type=int,
        between=(1, 1000),
        metavar="N",
    )
    search_recall: float = option(
        0.98,
        MINE,
        "the share of exact search's candidates to find",
        type=float,
        between=(0, 1),
        metavar="X",
    )
    keep_by: str | None = option(
        None,
        MINE,
        "keep the row with the highest number or latest date here, not the earliest row",
        metavar="COLUMN",
    )
    against: str | None = option(
        None, MINE, "match the input only to this second corpus", metavar="PATH"
    )
    against_text: str | None = option(None, MINE, "that corpus's text", metavar="COLUMN")
    against_id: str | None = option(None, MINE, "that corpus's unique ids", metavar="COLUMN")
    against_encoding: str | None = option(
        None, MINE, "that corpus's encoding (default: the same as --encoding)", metavar="NAME"
    )

    unused_days: float | None = option(
        None,
        PRUNE,
        "delete what no run has used for this long",
        type=float,
        between=(0, None),
        metavar="N",
    )

    def as_dict(self) -> dict[str, Any]:
        """The settings that this job takes."""
        return {
            f.name: getattr(self, f.name)
            for f in fields(self)
            if self.job in f.metadata.get("jobs", ())
        }
