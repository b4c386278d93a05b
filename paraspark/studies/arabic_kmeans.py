"""Alian & Awajan's study: does K-means put the two sentences of a paraphrase together?"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from paraspark.errors import UserError
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.text.normalise import words
from paraspark.model.text.status import OK
from paraspark.options.jobs import ArabicKMeansJob
from paraspark.options.models import KMeansOptions
from paraspark.pipelines.describing import encode
from paraspark.runs.facts import Clustering, Facts, count_rows
from paraspark.runs.lifecycle import Run, execute
from paraspark.runs.publishing import Outcome
from paraspark.runtime.storage import name_of, shown
from paraspark.steps.kmeans import fit_centres, with_cluster
from paraspark.steps.similarity import with_similarity
from paraspark.steps.texts import key_of, with_edit, with_sides
from paraspark.steps.word_vectors import (
    WEIGHTINGS,
    self_trained_vectors,
    sentence_vectors,
    words_to_look_up,
)
from paraspark.studies.kmeans_findings import SETTING, findings
from paraspark.tables.writer import in_row_order
from paraspark.text.aravec import lookup_words
from paraspark.vectors.pretrained import load_pretrained
from paraspark.vectors.word_vectors import WordVectors

# Seeding and every pass cost sentences x k, which is quadratic at the paper's k = n / 2.
MAX_K = 5_000
RESULTS = (*SETTING, "cluster1", "cluster2", "same_cluster", "similarity", "edit", "status")


@dataclass(frozen=True)
class Setting:
    """`vectors` has `key` and `vector`."""

    embedding: str
    weighting: str
    vectors: DataFrame


def main(job: ArabicKMeansJob) -> None:
    execute(job, study, resolved={})


def study(job: ArabicKMeansJob, run: Run) -> Outcome:
    if job.labels.rating and not job.labels.scale:
        raise UserError("--rating needs its scale here, as in --scale 0 4.")
    given = run.inputs.pairs(job.columns, job.labels)
    _check_k(job.kmeans.k, sentences=2 * given.table.count)
    with run.work.progress.stage("compare words"):
        pairs = run.work.scratch.keep(with_edit(given.pairs()))
        sides = F.posexplode(F.array("text1", "text2")).alias("side", "text")
        sentences = pairs.where(F.col("status") == OK).select("row", sides)
        sentences = sentences.withColumns({"side": F.col("side") + 1, "key": key_of(F.col("text"))})
    facts = Facts(models={})
    clusterings, pair_rows, sentence_rows = [], [], []
    for setting in list(_settings(job, run, sentences, facts)):
        with run.work.progress.stage("cluster", f"{setting.embedding}, {setting.weighting}"):
            placed, clustering = _cluster(job, run, sentences, setting)
        named = {"embedding": F.lit(setting.embedding), "weighting": F.lit(setting.weighting)}
        clusterings.append(clustering)
        pair_rows.append(with_sides(pairs, placed.drop("error")).withColumns(named))
        sentence_rows.append(sentences.join(placed, on="key", how="inner").withColumns(named))
    facts["clusterings"] = clusterings
    _warn_of_unknown_words(run, clusterings)
    with run.work.progress.stage("write"):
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
        facts["rows"] = count_rows(given.table, dict(statuses.collect()), job.target.max_unscored)
    with run.work.progress.stage("report"):
        return findings(given.with_texts(written), members, given.labels, facts)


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
    encoder = choose_encoder(job.embedding, run.work.progress) if job.embedding.encoder else None
    with run.work.progress.stage("train word2vec"):
        sources = {"self-trained": self_trained_vectors(sentences, seed=job.work.seed)}
    texts = sentences.groupBy("key", "text").agg(F.count("*").alias("copies"))
    for name, vectors in (sources | pretrained).items():
        with run.work.progress.stage("embed", name):
            tokenize = lookup_words if name in pretrained else words
            both = run.work.scratch.keep(sentence_vectors(texts, vectors, tokenize))
        for weighting in WEIGHTINGS:
            yield Setting(name, weighting, both.select("key", F.col(weighting).alias("vector")))
    if encoder:
        encoded, facts["texts"] = encode(texts.drop("copies"), encoder, run.work)
        facts["models"]["encoder"] = encoder.describe()
        yield Setting("encoder", "none", encoded.drop("truncated"))


def _pretrained(
    options: KMeansOptions, run: Run, sentences: DataFrame, facts: Facts
) -> dict[str, WordVectors]:
    paths = {name_of(path): run.storage.qualify(path) for path in options.vectors}
    if len({*paths, "self-trained", "encoder"}) < len(options.vectors) + 2:
        raise UserError("Each --vectors needs a file name of its own, to tell the results apart.")
    wanted = words_to_look_up(sentences) if paths else []
    loaded = {}
    for name, path in paths.items():
        if run.storage.entry(path) is None:
            raise UserError(f"--vectors: there is no file or folder {shown(path)}.")
        if wanted:
            with (
                run.work.progress.stage("load vectors", name),
                run.storage.local_copy(path) as local,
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
    points = sentences.select("key").join(setting.vectors, on="key", how="inner")
    count = points.count()
    if not count:
        nowhere = setting.vectors.withColumns({"cluster": F.lit(0), "error": F.lit(0.0)})
        return nowhere, record
    centres = fit_centres(points, k=job.kmeans.k or max(1, count // 2), seed=job.work.seed)
    placed = run.work.scratch.keep(with_cluster(setting.vectors, centres))
    errors = sentences.join(placed, on="key", how="inner").agg(F.sum("error"))
    return placed, record | {"sentences": count, "k": len(centres), "sse": errors.collect()[0][0]}


def _warn_of_unknown_words(run: Run, clusterings: list[Clustering]) -> None:
    sizes = {clustering["embedding"]: clustering["sentences"] for clustering in clusterings}
    for name, size in sizes.items():
        if lost := max(sizes.values()) - size:
            run.work.progress.warn(
                f"{name} knows no word of {lost:,} sentence(s), so its figures are for fewer pairs."
            )


def _with_decision(pairs: DataFrame) -> DataFrame:
    same = F.col("cluster1") == F.col("cluster2")
    unknown = (F.col("status") == OK) & same.isNull()
    status = F.when(unknown, "no_known_words").otherwise(F.col("status"))
    return with_similarity(pairs).withColumns({"same_cluster": same, "status": status})
