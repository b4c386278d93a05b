"""The options of train and suggest."""

from dataclasses import dataclass, field
from typing import Any

from paraspark.core.options import option
from paraspark.io.options import LabelOptions, PairColumns
from paraspark.model.options import (
    BALANCED,
    DEFAULT_MODEL,
    NO_START,
    SHARE,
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


@dataclass(frozen=True)
class PairOrTextColumns(PairColumns):
    text: str | None = option(None, "or the text of a corpus, to find pairs in", "A,B")


@dataclass(frozen=True)
class TrainingOptions(EffortOptions):
    start_from: str | None = option(
        None,
        f"the model to adapt: a folder that train wrote, or {NO_START} (default: {DEFAULT_MODEL})",
        "MODEL",
    )
    judge: str | None = option(
        None, "an entailment model's hub name or folder, in the network's place", "NAME"
    )
    target_precision: float | None = option(
        None, "choose the threshold for this precision, not for the best MCC", **SHARE
    )
    target_recall: float | None = option(None, "or for this recall", **SHARE)
    reading: ReadingOptions = field(default_factory=ReadingOptions)
    embedding: EncoderOptions = field(default_factory=EncoderOptions)


@dataclass(frozen=True)
class SuggestionOptions:
    count: int = option(200, "how many pairs to suggest", "N", type=int, between=(1, 1000))
    labelled: str | None = option(
        None, "files that label.html saved earlier: their labelled pairs are left out", "PATH"
    )


@dataclass(frozen=True)
class TrainJob(TableJob):
    """Adapt the model to your labelled pairs."""

    name = "train"
    main = "paraspark.tasks.train.job:main"

    columns: PairColumns
    labels: LabelOptions
    training: TrainingOptions

    def resolved(self) -> dict[str, Any]:
        effort, start = self.training.effort or BALANCED, self.training.start_from or DEFAULT_MODEL
        return {"effort": effort, "start_from": start}


@dataclass(frozen=True)
class SuggestOptions:
    """What the job shares with the Python function."""

    columns: PairOrTextColumns
    labels: LabelOptions
    suggestion: SuggestionOptions
    search: SearchOptions
    scoring: ModelOptions

    def as_mining(self) -> MineOptions:
        columns = CorpusColumns(self.columns.id, self.columns.text)
        others = AgainstOptions(), MiningOptions()
        return MineOptions(columns, *others, self.search, self.scoring)


@dataclass(frozen=True)
class SuggestJob(SuggestOptions, TableJob):
    """Draw pairs to label, among pairs or from a corpus."""

    name = "suggest"
    main = "paraspark.tasks.train.suggest:main"
    sample = "corpus.txt"

    @property
    def second_input(self) -> str | None:
        return self.suggestion.labelled

    def resolved(self) -> dict[str, Any]:
        return self.scoring.resolved()
