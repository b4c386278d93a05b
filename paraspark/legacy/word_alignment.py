"""The recipe of `builtin-1`: the encoder's cosine, and how two texts' words line up."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from paraspark.errors import UserError
from paraspark.legacy.recipe import Folder, Recipe, TextNeeds
from paraspark.legacy.v1.features import Featurizer
from paraspark.legacy.v1.pair_features import PairFeatures
from paraspark.options.models import ModelOptions
from paraspark.progress import Progress


@dataclass(frozen=True)
class WordAlignment(Recipe):
    name = "train"

    language: str | None = None
    mask: bool = False

    @classmethod
    def of_model(cls, stored: Mapping[str, Any], asked: ModelOptions, progress: Progress) -> Self:
        tools = asked.translation
        if tools.translator not in (None, "none") or tools.spacy_model or tools.english_spacy_model:
            raise UserError(
                "A translator or spaCy pipeline conflicts with the model, which has none."
            )
        return cls(stored["language"] or asked.reading.language, stored["mask"])

    @property
    def options(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def needs(self) -> TextNeeds:
        return TextNeeds(lexicon=True)

    def featurizer(self, lexicon: Folder) -> Featurizer:
        return PairFeatures(lexicon, self.language)
