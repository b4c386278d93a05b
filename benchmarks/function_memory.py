"""A worker's peak memory under `paraspark.register`, which a serverless Spark limits to 1 GB:
python -m benchmarks.function_memory"""

import sys

import pandas as pd

import paraspark
from benchmarks.measure import measure
from builders import corpora

PAIRS = 500  # Of each language.


def score_in_sql() -> None:
    from pyspark.sql import SparkSession

    sets = corpora.parmex(), corpora.arabic_benchmark(), corpora.stsb("en")
    pairs = pd.concat(own[["text1", "text2"]][:PAIRS] for own in sets)
    spark = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False).getOrCreate()
    function = paraspark.register(spark, explain=True)
    spark.createDataFrame(pairs).select(function("text1", "text2")).collect()


if __name__ == "__main__":
    if sys.argv[1:]:
        score_in_sql()
    else:
        print(measure([sys.executable, "-m", "benchmarks.function_memory", "run"]))
