"""paraspark as a stage of a `pyspark.ml` pipeline."""

from typing import Any

from pyspark.ml import Transformer
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from paraspark.api import on_spark
from paraspark.api.arguments import OPTIONS, grouped
from paraspark.errors import UserError
from paraspark.options.files import PairColumns
from paraspark.options.models import DEFAULT_MODEL, FAST, FAST_MODEL, ModelOptions, WorkOptions

FORMAT_VERSION = 1


def _param(name: str, doc: str, converter: Any = TypeConverters.toString) -> Param[Any]:
    return Param(Params._dummy(), name, doc, typeConverter=converter)


class ParaphraseScorer(
    Transformer, DefaultParamsReadable["ParaphraseScorer"], DefaultParamsWritable
):
    """Adds `paraspark.score`'s columns, to a stream too. It takes that function's arguments.

    A saved stage holds its model's name or path, and not the model.
    """

    text1 = _param("text1", "the first text's column")
    text2 = _param("text2", "the second text's column")
    model = _param("model", "a built-in model, or a training job's folder")
    effort = _param("effort", "fast, balanced or thorough")
    threshold = _param("threshold", "the probability of a yes", TypeConverters.toFloat)
    no_classifier = _param("no_classifier", "go by similarity alone", TypeConverters.toBoolean)
    explain = _param("explain", "add the reasons", TypeConverters.toBoolean)
    mask = _param("mask", "treat all numbers as alike", TypeConverters.toBoolean)
    cache = _param("cache", "keep vectors and verdicts here; not for a stream")
    models = _param("models", "a folder that paraspark fetch has filled")
    options = _param("options", "score's other options, by name", TypeConverters.identity)
    format_version = _param("format_version", "of a saved stage", TypeConverters.toInt)

    def __init__(self, **arguments: Any) -> None:
        super().__init__()
        # Defaults are saved too, so a stage keeps its model when a release has another default.
        self._setDefault(model=DEFAULT_MODEL, explain=False, options={})
        self._setDefault(format_version=FORMAT_VERSION)
        self.setParams(**arguments)

    def setParams(self, **arguments: Any) -> "ParaphraseScorer":
        more = self.getOrDefault(self.options) | (arguments.pop("options", None) or {})
        for name, value in arguments.items():
            if value is None:
                continue
            if not self.hasParam(name):
                more[name] = value if isinstance(value, int | float) else str(value)
            elif self.getParam(name).typeConverter is TypeConverters.toString:
                self._set(**{name: str(value)})  # It may be a path, or a column's position.
            else:
                self._set(**{name: value})
        self._set(options=more)
        if self._is_fast_by_default():
            self._setDefault(model=FAST_MODEL)
        self._groups()  # A mistake shows now.
        return self

    def _is_fast_by_default(self) -> bool:
        is_fast = self.isSet(self.effort) and self.getOrDefault(self.effort) == FAST
        return (
            is_fast
            and not self.isSet(self.model)
            and self.getOrDefault(self.model) == DEFAULT_MODEL
        )

    def _groups(self) -> list[Any]:
        values = {param.name: value for param, value in self.extractParamMap().items()}
        if values.pop("format_version") > FORMAT_VERSION:
            raise UserError("This stage was saved by a newer paraspark. Upgrade this one.")
        if self._is_fast_by_default() or (
            values.get("no_classifier") and not self.isSet(self.model)
        ):
            del values["model"]
        more = values.pop("options") | {
            name: values.pop(name) for name in OPTIONS if name in values
        }
        return grouped("ParaphraseScorer", values, more, PairColumns, ModelOptions, WorkOptions)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        score = on_spark.score_stream if dataset.isStreaming else on_spark.score
        return score(dataset, *self._groups(), explain=self.getOrDefault(self.explain))
