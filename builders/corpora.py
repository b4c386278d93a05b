"""The public data sets as frames of `text1`, `text2` and `label`, or as lists of texts."""

import csv
import gzip
import os
import sys
from pathlib import Path

import pandas as pd

COLUMNS = ["text1", "text2", "label"]


def data_folder() -> Path:
    if "PARASPARK_DATA" not in os.environ:
        sys.exit("Point PARASPARK_DATA at the public data sets; see docs/development.md.")
    return Path(os.environ["PARASPARK_DATA"]).resolve()


def table(name: str, *, quoted: bool = True) -> pd.DataFrame:
    """One of the sets that come as gzipped TSV with a header."""
    return _read(
        f"{name}.tsv.gz", sep="\t", quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )


def _read(name: str, **options: object) -> pd.DataFrame:
    return pd.read_csv(data_folder() / name, keep_default_na=False, **options)


def _pairs(frame: pd.DataFrame, first: object, second: object, label: pd.Series) -> pd.DataFrame:
    columns = frame[first], frame[second], label
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True))).reset_index(drop=True)


def parmex(part: str = "train") -> pd.DataFrame:
    frame = _read(f"parmex/new_parmex_{part}.csv")
    return _pairs(frame, "Text1", "Text2", frame["Label"] == 1)


def arabic_benchmark() -> pd.DataFrame:
    frame = _read("arabic-benchmark/benchmark.csv", sep=";")
    return _pairs(frame, "First sentence", "second sentence", frame["parahrase"].str.strip() == "p")


def ans() -> pd.DataFrame:
    frame = pd.concat([_read("ans/train.csv"), _read("ans/dev.csv")])
    return _pairs(frame, "s1", "s2", frame["stance"] == "agree")


def pawsx(language: str) -> pd.DataFrame:
    frame = _read(f"pawsx/dev-{language}.tsv", sep="\t", header=None, quoting=csv.QUOTE_NONE)
    frame = frame[(frame[0] != "NS") & (frame[1] != "NS")]
    return _pairs(frame, 0, 1, frame[2] == 1).assign(line=frame.index)


def stsb(language: str) -> pd.DataFrame:
    """A rating of 4 or 5 is the benchmark's "mostly" or "completely equivalent"."""
    frame = _read(f"stsb/stsb-{language}-dev.csv", header=None)
    return _pairs(frame, 0, 1, frame[2] >= 4).assign(rating=frame[2])


def _lines(name: str) -> list[str]:
    with gzip.open(data_folder() / name, "rt", encoding="utf-8") as lines:
        return [line.rstrip("\n") for line in lines]


def tatoeba(language: str) -> pd.DataFrame:
    """`english` and `translation`, for the language spa or ara."""
    rows = [line.split("\t")[:2] for line in _lines(f"tatoeba/{language}-eng.tsv.gz")]
    return pd.DataFrame(rows, columns=["english", "translation"])


def spanish_sentences() -> list[str]:
    return list(tatoeba("spa")["translation"].unique())


def arwiki() -> list[str]:
    return _lines("arwiki/sentences.txt.gz")
