"""paraspark inside users' own queries, streams and pyspark.ml pipelines."""

import pandas as pd
import pytest
from pyspark.errors import PythonException
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import SQLTransformer

import paraspark
from paraspark.ml import ParaphraseScorer
from tests.portability.calls import PAIRS
from tests.support import ROOT

pytestmark = pytest.mark.usefixtures("encoder", "network")
SCHEMA = "a string, b string"


def assert_as_score(found, **options):
    expected = paraspark.score(
        pd.DataFrame(PAIRS, columns=["a", "b"]), text1="a", text2="b", **options
    )
    expected = expected.astype(object).where(expected.notna(), None)
    found = pd.DataFrame(found.collect(), columns=found.columns)
    found = found.astype(object).where(found.notna(), None)
    pd.testing.assert_frame_equal(found, expected, atol=1e-9)


def streamed(spark, folder, transform):
    spark.createDataFrame(PAIRS, SCHEMA).coalesce(1).write.parquet(f"{folder}/in")
    stream = transform(spark.readStream.schema(SCHEMA).parquet(f"{folder}/in"))
    writer = stream.writeStream.option("checkpointLocation", f"{folder}/checkpoint")
    writer.trigger(availableNow=True).start(f"{folder}/out").awaitTermination()
    return spark.read.parquet(f"{folder}/out")


def test_the_sql_function_scores_a_stream(spark, tmp_path):
    paraspark.register(spark, explain=True)

    def query(pairs):
        return pairs.selectExpr("*", "paraphrase(a, b) AS r").select("a", "b", "r.*")

    assert_as_score(streamed(spark, tmp_path, query), explain=True)
    odd = "count_if(paraphrase('7', '7').is_paraphrase), max(paraphrase('a', NULL).status)"
    assert tuple(spark.sql(f"SELECT {odd}").first()) == (1, "empty_text")
    for other in ("7", "array('a', 'b')", "named_struct('a', 'b')"):
        with pytest.raises(PythonException, match="takes two strings"):
            spark.sql(f"SELECT paraphrase({other}, 'a')").collect()


def test_a_stage_is_saved_and_loaded_inside_a_pipeline(spark, tmp_path):
    options = {"threshold": 0.4, "effort": "fast", "language": "es"}
    first = SQLTransformer(statement="SELECT a, b FROM __THIS__")
    pipeline = Pipeline(stages=[first, ParaphraseScorer(text1=1, text2="b", **options)])
    pipeline.save(f"{tmp_path}/pipeline")
    pairs = spark.createDataFrame(PAIRS, SCHEMA)
    Pipeline.load(f"{tmp_path}/pipeline").fit(pairs).save(f"{tmp_path}/model")
    model = PipelineModel.load(f"{tmp_path}/model")
    assert_as_score(model.transform(pairs), **options)
    assert_as_score(streamed(spark, tmp_path, model.transform), **options)


def test_a_stage_of_format_1_opens(spark):
    stage = ParaphraseScorer.load(str(ROOT / "tests/fixtures/stage-1"))
    assert (stage.getOrDefault("model"), stage.getOrDefault("threshold")) == ("builtin-2", 0.4)
    assert stage.getOrDefault("options") == {"language": "es"}


@pytest.mark.parametrize("mistake", [{"efort": "fast"}, {"threshold": 2}, {"effort": "slow"}])
def test_a_mistake_shows_when_the_stage_is_made(mistake):
    with pytest.raises(paraspark.UserError, match=r"efort|threshold|slow"):
        ParaphraseScorer(**mistake)
