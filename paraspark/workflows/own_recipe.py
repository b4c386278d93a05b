"""paraspark's own recipe: it needs each text's vector, and nothing else that is costly."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

from paraspark.classifier.pair_features import PairFeatures
from paraspark.runtime.shipping import ship_folder
from paraspark.steps.embedding import ship_encoder
from paraspark.steps.judging import Described
from paraspark.vectors.encoder_files import EncoderFiles, lexicon_folder
from paraspark.workflows.encoding import encode
from paraspark.workflows.workspace import Workspace

NAME = "train"


@dataclass(frozen=True)
class OwnRecipe:
    language: str | None
    mask: bool

    @property
    def options(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def featurizer(self) -> PairFeatures:
        """Good for its names only, until `describe` gives it the lexicon."""
        return PairFeatures(Path, self.language)

    def describe(self, work: Workspace, texts: DataFrame, encoder: EncoderFiles) -> Described:
        folder = lexicon_folder(encoder)
        vectors = encode(work, texts, encoder)
        if folder == encoder.folder:
            shipped = ship_encoder(work.spark, encoder)
        else:
            shipped = ship_folder(work.spark, folder, key=f"{encoder.key}-lexicon")
        return Described(vectors, PairFeatures(shipped.path, self.language))
