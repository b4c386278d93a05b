"""paraspark as a stage of a `pyspark.ml` pipeline."""

from inspect import signature
from typing import Any

from pyspark.ml import Transformer
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from paraspark.api.calls import grouped
from paraspark.api.pairs import score, score_frame
from paraspark.core.errors import UserError
from paraspark.engine.spark.function import pair_function
from paraspark.io.columns import Header, numbered, pair_columns
from paraspark.io.frames import SOURCE
from paraspark.io.options import PairColumns
from paraspark.io.table import NESTED
from paraspark.model.options import DEFAULT_MODEL, ModelOptions, WorkOptions
from paraspark.model.scorer import result_columns

FORMAT_VERSION = 1


def _param(name: str, doc: str, converter: Any = TypeConverters.toString) -> Param[Any]:
    return Param(Params._dummy(), name, doc, typeConverter=converter)


class ParaphraseScorer(
    Transformer, DefaultParamsReadable["ParaphraseScorer"], DefaultParamsWritable
):
    """Adds `paraspark.score`'s columns, to a stream too. It takes that function's arguments.

    A saved stage holds its model's name or path, and not the model.

    Example:
        >>> stage = ParaphraseScorer(text1="question", text2="title", threshold=0.8)
        >>> Pipeline(stages=[stage]).fit(pairs).transform(pairs)  # doctest: +SKIP
    """

    text1 = _param("text1", "the first text's column")
    text2 = _param("text2", "the second text's column")
    model = _param("model", "a built-in model, or a training job's folder")
    effort = _param("effort", "fast, balanced or thorough")
    threshold = _param("threshold", "the probability of a yes", TypeConverters.toFloat)
    no_classifier = _param("no_classifier", "go by similarity alone", TypeConverters.toBoolean)
    explain = _param("explain", "add the reasons", TypeConverters.toBoolean)
    mask = _param("mask", "treat all numbers as alike", TypeConverters.toBoolean)
    cache = _param("cache", "keep costly results here; not for a stream")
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
        self._groups()  # A mistake shows now.
        return self

    def _groups(self) -> list[Any]:
        values = {param.name: value for param, value in self.extractParamMap().items()}
        if values.pop("format_version") > FORMAT_VERSION:
            raise UserError("This stage was saved by a newer paraspark. Upgrade this one.")
        if values.get("no_classifier") and not self.isSet(self.model):
            del values["model"]
        named = {
            name: v for name, v in values["options"].items() if name in signature(score).parameters
        }
        more = {name: v for name, v in values["options"].items() if name not in named}
        arguments = named | values | {"options": more}
        return grouped("score", arguments, PairColumns, ModelOptions, WorkOptions)

    def _transform(self, dataset: DataFrame) -> DataFrame:
        (columns, scoring, work), explain = self._groups(), self.getOrDefault(self.explain)
        if not dataset.isStreaming:
            return score_frame(dataset, columns, scoring, work, explain=explain)
        if work.cache:
            raise UserError("A stream can't use cache=. Call score in writeStream.foreachBatch.")
        header, results = Header(SOURCE, numbered(dataset.columns)), result_columns(explain=explain)
        rows = dataset.toDF(*header.names)
        chosen = pair_columns(header, columns.text1, columns.text2)
        for column, kind in rows.select(*chosen).dtypes:
            if kind.startswith(NESTED):
                raise header.nested(column, kind)
        function = pair_function(dataset.sparkSession, scoring, results)
        scored = rows.withColumn("results", function(*(rows[c].cast("string") for c in chosen)))
        return scored.select(*header.names, "results.*").toDF(
            *header.output_names(results).values()
        )
