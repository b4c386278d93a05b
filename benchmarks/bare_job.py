"""The least that a PySpark job with Python costs: spark-submit benchmarks/bare_job.py IN OUT"""

import sys

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import LongType


@F.pandas_udf(LongType())  # type: ignore[call-overload]
def length(texts: pd.Series) -> pd.Series:
    return texts.str.len()


if __name__ == "__main__":
    rows = SparkSession.builder.getOrCreate().read.csv(sys.argv[1], header=True)
    rows.withColumn("length", length("text1")).write.parquet(sys.argv[2])
