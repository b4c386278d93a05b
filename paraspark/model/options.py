"""Options about models, and about the work that is done with them."""

from dataclasses import dataclass
from typing import Any

from paraspark.core.options import option

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DEFAULT_JUDGE = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
DEFAULT_MODEL = "builtin-3"
NO_START = "none"
FAST, BALANCED, THOROUGH = EFFORTS = ("fast", "balanced", "thorough")

SHARE: dict[str, Any] = {"metavar": "X", "type": float, "between": (0, 1)}


@dataclass(frozen=True)
class CacheOptions:
    cache: str | None = option(
        None, "keep all costly results here, so that a later run pays only for new texts", "DIR"
    )


@dataclass(frozen=True)
class WorkOptions(CacheOptions):
    seed: int = option(0, "for everything random", "N", type=int, between=(0, 2**31 - 1))


@dataclass(frozen=True)
class EncoderOptions:
    encoder: str | None = option(
        None,
        f"a sentence-transformers hub name or folder; bare, {DEFAULT_ENCODER}",
        "NAME",
        nargs="?",
        const=DEFAULT_ENCODER,
    )
    precision: str | None = option(
        None, "the encoder's arithmetic (default: int8 on CPU)", choices=("int8", "float32")
    )
    device: str = option("cpu", "where executors encode", choices=("cpu", "cuda"))
    models: str | None = option(
        None, "take the encoder and the network from this folder of `paraspark fetch`", "DIR"
    )


@dataclass(frozen=True)
class ReadingOptions:
    language: str | None = option(
        None,
        "whose negations and number words to know (default: each text's, by its script)",
        choices=("ar", "es", "en"),
    )
    mask: bool = option(False, "treat all numbers as alike, and so too URLs and e-mail addresses")


@dataclass(frozen=True)
class TranslationOptions:
    translator: str | None = option(
        None,
        "for back-translation (default: apertium); google and libre send texts over the network",
        choices=("apertium", "google", "libre", "none"),
    )
    translator_url: str | None = option(
        None, "the address of your LibreTranslate server, or of a proxy for Google", "URL"
    )
    translator_rate: float = option(
        4,
        "requests a second to an online translator, for the whole job",
        "N",
        type=float,
        between=(0.001, None),
    )
    translator_timeout: float = option(
        20,
        "give up on a translator's answer after this long",
        "SECONDS",
        type=float,
        between=(0.1, None),
    )
    spacy_model: str | None = option(
        None, "a Spanish spaCy pipeline's name or folder (default: es_core_news_lg or _md)", "NAME"
    )
    english_spacy_model: str | None = option(
        None, "an English one, to compare the English translations too", "NAME"
    )


@dataclass(frozen=True)
class EffortOptions:
    effort: str | None = option(
        None,
        "the small network alone; the large one too, where that is in doubt; or the large one for "
        f"every pair, and in mine for every candidate (default: {BALANCED})",
        choices=EFFORTS,
    )


@dataclass(frozen=True)
class ModelOptions(EffortOptions):
    model: str | None = option(
        None, f"a built-in model, or a training job's folder (default: {DEFAULT_MODEL})", "NAME"
    )
    threshold: float | None = option(
        None, "the probability from which a pair is a paraphrase (default: the model's)", **SHARE
    )
    no_classifier: bool = option(False, "go by the encoder's similarity alone")
    reading: ReadingOptions = ReadingOptions()
    embedding: EncoderOptions = EncoderOptions()
    translation: TranslationOptions = TranslationOptions()

    @property
    def model_name(self) -> str | None:
        """The model that these options come to."""
        return None if self.no_classifier else self.model or DEFAULT_MODEL

    def resolved(self) -> dict[str, Any]:
        """A built-in model never changes, so its name tells it from any other."""
        return {"model": self.model_name, "effort": self.effort or BALANCED}
