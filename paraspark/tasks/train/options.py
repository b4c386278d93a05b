"""The options of train and suggest."""

from dataclasses import dataclass, field
from typing import Any

from paraspark.core.errors import UserError
from paraspark.core.options import option
from paraspark.io.options import LabelOptions, PairColumns
from paraspark.model.opening import CANDIDATE_SIMILARITY
from paraspark.model.options import (
    BALANCED,
    DEFAULT_JUDGE,
    FAST,
    NO_START,
    SHARE,
    STARTING_MODEL,
    EffortOptions,
    EncoderOptions,
    ModelOptions,
    ReadingOptions,
)
from paraspark.tasks.mine.options import (
    CorpusColumns,
    MineOptions,
    MiningOptions,
    SearchOptions,
)
from paraspark.tasks.options import AgainstOptions, TableJob

FEATURE_VERSION = 2  # Of the models that train makes.


@dataclass(frozen=True)
class PairOrTextColumns(PairColumns):
    text: str | None = option(None, "or the text of a corpus, to find pairs in", "A,B")


@dataclass(frozen=True)
class TrainingOptions(EffortOptions):
    start_from: str | None = option(
        None,
        f"the model to adapt: a built-in one, a training job's folder, or {NO_START} (default: "
        f"{STARTING_MODEL})",
        "MODEL",
    )
    judge: str | None = option(
        None, f"an entailment model's hub name or folder (default: {DEFAULT_JUDGE})", "NAME"
    )
    target_precision: float | None = option(
        None, "choose the threshold for this precision, not for the best MCC", **SHARE
    )
    target_recall: float | None = option(None, "or for this recall", **SHARE)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    embedding: EncoderOptions = field(default_factory=EncoderOptions)

    def __post_init__(self) -> None:
        if self.judge and self.effort == FAST:
            raise UserError("--effort fast uses no judge. Leave out one of them.")


@dataclass(frozen=True)
class SuggestionOptions:
    count: int = option(200, "how many pairs to suggest", "N", type=int, between=(1, 1000))
    labelled: str | None = option(
        None, "files that label.html saved earlier: their labelled pairs are left out", "PATH"
    )


@dataclass(frozen=True)
class TrainJob(TableJob):
    """Train paraspark's own classifier on labelled pairs."""

    name = "train"
    main = "paraspark.tasks.train.job:main"

    columns: PairColumns
    labels: LabelOptions
    training: TrainingOptions

    def resolved(self) -> dict[str, Any]:
        effort, start = self.training.effort or BALANCED, self.training.start_from or STARTING_MODEL
        return {"feature_version": FEATURE_VERSION, "effort": effort, "start_from": start}


@dataclass(frozen=True)
class SuggestJob(TableJob):
    """Choose the pairs that are most worth labelling, among pairs or in a corpus."""

    name = "suggest"
    main = "paraspark.tasks.train.suggest:main"
    sample = "corpus.txt"

    columns: PairOrTextColumns
    labels: LabelOptions
    suggestion: SuggestionOptions
    search: SearchOptions
    scoring: ModelOptions

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scoring.no_classifier or self.scoring.threshold is not None:
            raise UserError(
                "suggest goes by a model's doubt, so it takes no --no-classifier or --threshold."
            )

    def as_mining(self) -> MineOptions:
        columns = CorpusColumns(self.columns.id, self.columns.text)
        others = AgainstOptions(), MiningOptions()
        asked = MineOptions(columns, *others, self.search, self.scoring)
        return asked.with_lowest_similarity(CANDIDATE_SIMILARITY)

    @property
    def second_input(self) -> str | None:
        return self.suggestion.labelled

    def resolved(self) -> dict[str, Any]:
        return self.scoring.resolved() | {"model": self.scoring.model or STARTING_MODEL}
