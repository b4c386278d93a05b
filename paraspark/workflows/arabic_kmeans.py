"""Alian & Awajan's study: does K-means put the two sentences of a paraphrase together?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.runtime.storage import name_of, shown
from paraspark.settings import Settings
from paraspark.steps.kmeans import fit_centres, with_cluster
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import OK, key_of, with_edit, with_sides
from paraspark.steps.word_vectors import (
    WEIGHTINGS,
    self_trained_vectors,
    sentence_vectors,
    words_to_look_up,
)
from paraspark.tables.writer import in_row_order
from paraspark.text.aravec import lookup_words
from paraspark.text.normalise import words
from paraspark.vectors.pretrained import load_pretrained
from paraspark.vectors.word_vectors import WordVectors
from paraspark.workflows.encoding import choose_encoder, encode
from paraspark.workflows.kmeans_findings import SETTING, findings
from paraspark.workflows.run import Outcome, Run, execute

# Seeding and every pass cost sentences x k, which is quadratic at the paper's k = n / 2.
MAX_K = 5_000
RESULTS = (*SETTING, "cluster1", "cluster2", "same_cluster", "similarity", "edit", "status")


@dataclass(frozen=True)
class Setting:
    """`vectors` has `key` and `vector`."""

    embedding: str
    weighting: str
    vectors: DataFrame


def main(settings: Settings) -> None:
    execute(settings, study, sample="arabic.csv")


def study(run: Run) -> Outcome:
    if run.settings.rating and not run.settings.scale:
        raise UserError("--rating needs its scale here, as in --scale 0 4.")
    given = run.read_pairs()
    _check_k(run.settings.k, sentences=2 * given.table.count)
    with run.progress.stage("compare words"):
        pairs = run.scratch.keep(with_edit(given.pairs()))
        sides = F.posexplode(F.array("text1", "text2")).alias("side", "text")
        sentences = pairs.where(F.col("status") == OK).select("row", sides)
        sentences = sentences.withColumns({"side": F.col("side") + 1, "key": key_of(F.col("text"))})
    clusterings, pair_rows, sentence_rows = [], [], []
    for setting in list(_settings(run, sentences)):
        with run.progress.stage("cluster", f"{setting.embedding}, {setting.weighting}"):
            placed, clustering = _cluster(run, sentences, setting)
        named = {"embedding": F.lit(setting.embedding), "weighting": F.lit(setting.weighting)}
        clusterings.append(clustering)
        pair_rows.append(with_sides(pairs, placed.drop("error")).withColumns(named))
        sentence_rows.append(sentences.join(placed, on="key", how="inner").withColumns(named))
    run.facts["clusterings"] = clusterings
    _warn_of_unknown_words(run, clusterings)
    with run.progress.stage("write"):
        decided = _with_decision(reduce(DataFrame.unionByName, pair_rows))
        written = run.writer.write_results("pairs", decided, given.table, RESULTS, *SETTING)
        members = reduce(DataFrame.unionByName, sentence_rows)
        members = members.select(*SETTING, "cluster", "row", "side", "text")
        members = in_row_order(members, given.table.count)
        members = run.writer.write(
            "clusters", members.sortWithinPartitions("row", "side", *SETTING)
        )
        # A row has a score if any setting gave it one.
        best = F.max_by("status", F.col("status") == OK).alias("status")
        statuses = written.groupBy("row").agg(best).groupBy("status").count()
        run.count_statuses(dict(statuses.collect()))
    with run.progress.stage("report"):
        return findings(given.with_texts(written), members, given.labels, clusterings)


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


def _settings(run: Run, sentences: DataFrame) -> Iterator[Setting]:
    """The user's files are opened first, so that a mistake in them stops the job early."""
    pretrained = _pretrained(run, sentences)
    encoder = choose_encoder(run) if run.settings.encoder else None
    with run.progress.stage("train word2vec"):
        sources = {"self-trained": self_trained_vectors(sentences, seed=run.settings.seed)}
    texts = sentences.groupBy("key", "text").agg(F.count("*").alias("copies"))
    for name, vectors in (sources | pretrained).items():
        with run.progress.stage("embed", name):
            tokenize = lookup_words if name in pretrained else words
            both = run.scratch.keep(sentence_vectors(texts, vectors, tokenize))
        for weighting in WEIGHTINGS:
            yield Setting(name, weighting, both.select("key", F.col(weighting).alias("vector")))
    if encoder:
        yield Setting(
            "encoder", "none", encode(run, texts.drop("copies"), encoder).drop("truncated")
        )


def _pretrained(run: Run, sentences: DataFrame) -> dict[str, WordVectors]:
    paths = {name_of(path): run.storage.qualify(path) for path in run.settings.vectors}
    if len({*paths, "self-trained", "encoder"}) < len(run.settings.vectors) + 2:
        raise UserError("Each --vectors needs a file name of its own, to tell the results apart.")
    wanted = words_to_look_up(sentences) if paths else []
    loaded = {}
    for name, path in paths.items():
        if run.storage.entry(path) is None:
            raise UserError(f"--vectors: there is no file or folder {shown(path)}.")
        if wanted:
            with run.progress.stage("load vectors", name), run.storage.local_copy(path) as local:
                trusted = run.settings.trust_pickle
                loaded[name] = load_pretrained(local, wanted, trust_pickle=trusted)
            known = {"words": len(wanted), "known_words": len(loaded[name].rows)}
            run.facts["models"][name] = known
    return loaded


def _cluster(run: Run, sentences: DataFrame, setting: Setting) -> tuple[DataFrame, dict[str, Any]]:
    """Each text's `vector`, `cluster` and `error`, and a record of the clustering."""
    record = {"embedding": setting.embedding, "weighting": setting.weighting}
    points = sentences.select("key").join(setting.vectors, on="key", how="inner")
    count = points.count()
    if not count:
        nowhere = setting.vectors.withColumns({"cluster": F.lit(0), "error": F.lit(0.0)})
        return nowhere, record | {"sentences": 0, "k": 0, "sse": 0.0}
    centres = fit_centres(points, k=run.settings.k or max(1, count // 2), seed=run.settings.seed)
    placed = run.scratch.keep(with_cluster(setting.vectors, centres))
    errors = sentences.join(placed, on="key", how="inner").agg(F.sum("error"))
    return placed, record | {"sentences": count, "k": len(centres), "sse": errors.collect()[0][0]}


def _warn_of_unknown_words(run: Run, clusterings: list[dict[str, Any]]) -> None:
    sizes = {clustering["embedding"]: clustering["sentences"] for clustering in clusterings}
    for name, size in sizes.items():
        if lost := max(sizes.values()) - size:
            run.progress.warn(
                f"{name} knows no word of {lost:,} sentence(s), so its figures are for fewer pairs."
            )


def _with_decision(pairs: DataFrame) -> DataFrame:
    same = F.col("cluster1") == F.col("cluster2")
    unknown = (F.col("status") == OK) & same.isNull()
    status = F.when(unknown, "no_known_words").otherwise(F.col("status"))
    return with_similarity(pairs).withColumns({"same_cluster": same, "status": status})
