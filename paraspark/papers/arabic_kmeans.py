"""Alian & Awajan's study: does K-means put the two sentences of a paraphrase together?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import TypedDict

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.core.errors import UserError
from paraspark.core.storage import name_of, shown
from paraspark.engine.base import Engine
from paraspark.engine.pairs import clean_pairs
from paraspark.engine.texts import encode
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.packing import cosines, unpack
from paraspark.model.text.edits import edit_between
from paraspark.model.text.normalise import words
from paraspark.model.text.status import OK
from paraspark.papers.aravec import lookup_words
from paraspark.papers.kmeans import fit_centres, with_cluster
from paraspark.papers.kmeans_report import SETTING, findings
from paraspark.papers.options import ArabicKMeansJob, KMeansOptions
from paraspark.papers.pretrained import load_pretrained
from paraspark.papers.word_vectors import (
    WEIGHTINGS,
    WordVectors,
    self_trained_vectors,
    sentence_vectors,
    words_to_look_up,
)
from paraspark.tasks.job import Facts, Outcome, Run, count_rows

# Seeding and every pass cost sentences x k, which is quadratic at the paper's k = n / 2.
MAX_K = 5_000
RESULTS = (*SETTING, "cluster1", "cluster2", "same_cluster", "similarity", "edit", "status")


class Clustering(TypedDict):
    """For `run.json`. `sse` is the sum of squared errors."""

    embedding: str
    weighting: str
    sentences: int
    k: int
    sse: float


@dataclass(frozen=True)
class Setting:
    """`vectors` has `text` and `vector`."""

    embedding: str
    weighting: str
    vectors: DataFrame


def main(job: ArabicKMeansJob, run: Run) -> Outcome:
    if job.labels.rating and not job.labels.scale:
        raise UserError("--rating needs its scale here, as in --scale 0 4.")
    given = run.input.pairs(job.columns, job.labels)
    _check_k(job.kmeans.k, sentences=2 * given.table.count)
    with run.engine.progress.stage("compare words"):
        pairs = clean_pairs(run.engine, given.rows.select("row", "text1", "text2"), None)
        pairs = run.engine.keep(_with_edit(run.engine, pairs))
        sides = F.posexplode(F.array("text1", "text2")).alias("side", "text")
        sentences = pairs.where(F.col("status") == OK).select("row", sides)
        sentences = sentences.withColumn("side", F.col("side") + 1)
    facts: Facts = {"models": {}}
    clusterings, pair_rows, sentence_rows = [], [], []
    for setting in list(_settings(job, run, sentences, facts)):
        with run.engine.progress.stage("cluster", f"{setting.embedding}, {setting.weighting}"):
            placed, clustering = _cluster(job, run, sentences, setting)
        named = {"embedding": F.lit(setting.embedding), "weighting": F.lit(setting.weighting)}
        clusterings.append(clustering)
        pair_rows.append(_with_sides(pairs, placed.drop("error")).withColumns(named))
        sentence_rows.append(sentences.join(placed, on="text", how="inner").withColumns(named))
    facts["clusterings"] = clusterings
    _warn_of_unknown_words(run, clusterings)
    with run.engine.progress.stage("write"):
        decided = run.engine.keep(_with_decision(reduce(DataFrame.unionByName, pair_rows)))
        written = run.writer.write_results("pairs", decided, given.table, RESULTS, *SETTING)
        members = reduce(DataFrame.unionByName, sentence_rows)
        members = members.select(*SETTING, "cluster", "row", "side", "text")
        members = run.engine.sort(members, "row", "side", *SETTING, count=given.table.count)
        members = run.writer.write("clusters", members)
        # A row has a score if any setting gave it one.
        best = F.max_by("status", F.col("status") == OK).alias("status")
        statuses = written.groupBy("row").agg(best).groupBy("status").count()
        facts["rows"] = count_rows(given.table, dict(statuses.collect()), job.target.max_unscored)
    with run.engine.progress.stage("report"):
        return findings(
            written.join(given.rows, on="row", how="inner"), members, given.labels, facts
        )


def _check_k(k: int | None, *, sentences: int) -> None:
    if k is None and sentences // 2 > MAX_K:
        raise UserError(
            f"{sentences:,} sentences would need {sentences // 2:,} clusters, and the limit is "
            f"{MAX_K:,}: the work grows with the square of the input. Ask for fewer with --k."
        )
    if k and k > MAX_K:
        raise UserError(f"--k {k} is past the limit of {MAX_K:,} clusters.")
    if k and 0 < sentences < k:
        raise UserError(f"--k {k} is more than the input's {sentences:,} sentences.")


def _settings(
    job: ArabicKMeansJob, run: Run, sentences: DataFrame, facts: Facts
) -> Iterator[Setting]:
    """The user's files are opened first, so that a mistake in them stops the job early.
    The models that are used are added to `facts`."""
    pretrained = _pretrained(job.kmeans, run, sentences, facts)
    encoder = choose_encoder(job.embedding, run.engine.progress) if job.embedding.encoder else None
    with run.engine.progress.stage("train word2vec"):
        sources = {"self-trained": self_trained_vectors(sentences, seed=job.work.seed)}
    texts = sentences.groupBy("text").agg(F.count("*").alias("copies"))
    for name, vectors in (sources | pretrained).items():
        with run.engine.progress.stage("embed", name):
            tokenize = lookup_words if name in pretrained else words
            both = run.engine.keep(sentence_vectors(texts, vectors, tokenize))
        for weighting in WEIGHTINGS:
            yield Setting(name, weighting, both.select("text", F.col(weighting).alias("vector")))
    if encoder:
        encoded = encode(run.engine, texts.drop("copies"), encoder)
        facts["texts"] = dict(run.engine.counts)
        facts["models"]["encoder"] = encoder.describe()
        yield Setting("encoder", "none", encoded.drop("truncated"))


def _pretrained(
    options: KMeansOptions, run: Run, sentences: DataFrame, facts: Facts
) -> dict[str, WordVectors]:
    paths = {name_of(path): run.engine.storage.qualify(path) for path in options.vectors}
    if len({*paths, "self-trained", "encoder"}) < len(options.vectors) + 2:
        raise UserError("Each --vectors needs a file name of its own, to tell the results apart.")
    wanted = words_to_look_up(sentences) if paths else []
    loaded = {}
    for name, path in paths.items():
        if run.engine.storage.entry(path) is None:
            raise UserError(f"--vectors: there is no file or folder {shown(path)}.")
        if wanted:
            with (
                run.engine.progress.stage("load vectors", name),
                run.engine.storage.local_copy(path) as local,
            ):
                trusted = options.trust_pickle
                loaded[name] = load_pretrained(local, wanted, trust_pickle=trusted)
            known = {"words": len(wanted), "known_words": len(loaded[name].rows)}
            facts["models"][name] = known
    return loaded


def _cluster(
    job: ArabicKMeansJob, run: Run, sentences: DataFrame, setting: Setting
) -> tuple[DataFrame, Clustering]:
    """Each text's `vector`, `cluster` and `error`, and a record of the clustering."""
    record = Clustering(
        embedding=setting.embedding, weighting=setting.weighting, sentences=0, k=0, sse=0.0
    )
    points = sentences.select("text").join(setting.vectors, on="text", how="inner")
    count = points.count()
    if not count:
        nowhere = setting.vectors.withColumns({"cluster": F.lit(0), "error": F.lit(0.0)})
        return nowhere, record
    centres = fit_centres(points, k=job.kmeans.k or max(1, count // 2), seed=job.work.seed)
    placed = run.engine.keep(with_cluster(setting.vectors, centres))
    errors = sentences.join(placed, on="text", how="inner").agg(F.sum("error"))
    return placed, record | {"sentences": count, "k": len(centres), "sse": errors.collect()[0][0]}


def _warn_of_unknown_words(run: Run, clusterings: list[Clustering]) -> None:
    sizes = {clustering["embedding"]: clustering["sentences"] for clustering in clusterings}
    for name, size in sizes.items():
        if lost := max(sizes.values()) - size:
            run.engine.progress.warn(
                f"{name} knows no word of {lost:,} sentence(s), so its figures are for fewer pairs."
            )


def _with_edit(engine: Engine, pairs: DataFrame) -> DataFrame:
    def edited(batch: pd.DataFrame) -> pd.DataFrame:
        usable = batch.dropna()
        edits = map(edit_between, usable["text1"], usable["text2"])
        return batch.assign(edit=pd.Series(edits, usable.index, dtype=object))

    return engine.assign(pairs, edited, edit="string")


def _with_sides(pairs: DataFrame, texts: DataFrame) -> DataFrame:
    """Add each column `x` of `texts` as `x1` and `x2`."""
    for side in "12":
        named = texts.toDF(*(name + side for name in texts.columns))
        pairs = pairs.join(named, on=f"text{side}", how="left")
    return pairs


def _with_decision(pairs: DataFrame) -> DataFrame:
    @F.pandas_udf("double")  # type: ignore[call-overload]
    def cosine(first: pd.Series, second: pd.Series) -> pd.Series:
        both, result = first.notna() & second.notna(), pd.Series(np.nan, index=first.index)
        if both.any():
            result[both] = cosines(unpack(first[both]), unpack(second[both]))
        return result

    same = F.col("cluster1") == F.col("cluster2")
    unknown = (F.col("status") == OK) & same.isNull()
    status = F.when(unknown, "no_known_words").otherwise(F.col("status"))
    return pairs.withColumns(
        {"similarity": cosine("vector1", "vector2"), "same_cluster": same, "status": status}
    )
