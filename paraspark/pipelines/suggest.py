"""Chooses the pairs that are most worth labelling, among given pairs or those of a corpus."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.fitting.choosing import Places, most_telling, shortlist
from paraspark.formats.suggestions import DOUBT, RANDOM, Suggestion
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.features import Features
from paraspark.model.scorer import Scorer
from paraspark.model.text.status import OK
from paraspark.pipelines.describing import TextCounts, describe
from paraspark.pipelines.evidence import with_evidence
from paraspark.pipelines.mining.matching import Matcher
from paraspark.pipelines.workspace import Workspace
from paraspark.steps.corpus import Corpus
from paraspark.steps.deciding import EncodedTexts
from paraspark.steps.features import collect_features
from paraspark.steps.texts import distinct_texts, key_of
from paraspark.tables.pairs import PairTable

# The driver holds the features of so many, drawn at random.
POOL = 20_000
LONGEST_TEXT = 5_000  # In characters. Nobody would read more for one label.
# What `pairs` has, besides `row`, `status`, and `text1` and `text2` as the model reads them.
SHOWN = ("written1", "written2", "id1", "id2")


class Candidates(NamedTuple):
    """`texts` is None if they have yet to be encoded."""

    pairs: DataFrame
    texts: EncodedTexts | None = None


@dataclass(frozen=True)
class Suggested:
    """`suggestions` are shuffled. They were chosen among a `pool` of the `open` pairs."""

    suggestions: list[Suggestion]
    probabilities: list[float]
    open: int
    pool: int
    texts: TextCounts


def pairs_in_table(given: PairTable, scorer: Scorer) -> Candidates:
    written = given.with_texts(given.table.rows).withColumnsRenamed(
        {"text1": "written1", "text2": "written2"}
    )
    ids = dict.fromkeys(("id1", "id2"), given.ids.cast("string"))
    pairs = given.pairs(scorer.rewrite, rows=written.withColumns(ids))
    return Candidates(pairs.select("row", "status", "text1", "text2", *SHOWN))


def pairs_in_corpus(corpus: Corpus, matcher: Matcher, count: int) -> Candidates:
    """Those that `mine` would find, in a corpus of `count` rows."""
    nodes = matcher.nodes(corpus.texts)
    near = matcher.near(nodes, nodes, itself=True)
    ends = F.least("query", "member").alias("node1"), F.greatest("query", "member").alias("node2")
    pairs = near.select(*ends).distinct()
    known = corpus.rows.select(F.col("number").alias("node"), "written", F.col("id").cast("string"))
    known = known.join(nodes.rows.select("node", "text"), on="node", how="inner")
    for side in "12":
        named = known.toDF(*(name + side for name in known.columns))
        pairs = pairs.join(named, on=f"node{side}", how="inner")
    row = (F.col("node1") * count + F.col("node2")).alias("row")
    facts = nodes.rows.select(key_of(F.col("text")).alias("key"), "vector", "truncated")
    pairs = pairs.select(row, F.lit(OK).alias("status"), "text1", "text2", *SHOWN)
    return Candidates(pairs, EncodedTexts(facts))


def labelled_keys(given: PairTable, scorer: Scorer) -> DataFrame:
    """`pair` for each that has a label."""
    truth = given.labels.targets.get("paraphrase", F.lit(None))
    return given.pairs(scorer.rewrite).where(truth.isNotNull()).select(_pair_key().alias("pair"))


def suggest(
    candidates: Candidates,
    labelled: list[DataFrame],
    *,
    scorer: VoteScorer,
    count: int,
    seed: int,
    work: Workspace,
) -> Suggested:
    """The features make a shortlist, and only that goes to the judge."""
    assert scorer.model
    with work.progress.stage("sample"):
        pool, open_pairs = _pool(candidates.pairs, labelled, seed, work)
    texts, counts = candidates.texts, TextCounts(distinct=0, encoded=0)
    if not (size := min(open_pairs, POOL)):
        return Suggested([], [], 0, 0, counts)
    if texts is None:
        texts, counts = describe(distinct_texts(pool), scorer, work)
    with work.progress.stage("compute features", f"{size:,} of {open_pairs:,} open pairs"):
        rows, features = _features(texts.join(pool, size), texts.inputs, scorer, work)
        by_chance, doubtful = shortlist(scorer.model.vote, features, count, seed)
    listed = np.sort(np.r_[by_chance, doubtful])
    rows, features, is_random = rows[listed], features[listed], np.isin(listed, by_chance)
    if scorer.network:
        short = texts.join(_among(pool, rows), len(rows))
        short, inputs, counts = with_evidence(short, texts, counts, [scorer], work)
        _, features = _features(short, inputs, scorer, work)
    with work.progress.stage("choose"):
        rest = np.flatnonzero(~is_random)
        best = rest[most_telling(scorer.model.vote, features[rest], count - len(by_chance))]
        chosen = np.random.default_rng(seed).permutation(np.r_[np.flatnonzero(is_random), best])
        # As many as were asked for.
        shown = {r: own for r, *own in _among(pool, rows[chosen]).select("row", *SHOWN).collect()}
    suggestions = [
        Suggestion(first, second, None, RANDOM if is_random[place] else DOUBT, *ids)
        for place in chosen
        for first, second, *ids in [shown[rows[place]]]
    ]
    probabilities = scorer.model.vote.probabilities(features[chosen]).tolist()
    return Suggested(suggestions, probabilities, open_pairs, size, counts)


def _pair_key() -> Column:
    """The same whichever text is first."""
    first, second = key_of(F.col("text1")), key_of(F.col("text2"))
    return F.concat(F.least(first, second), F.greatest(first, second))


def _pool(
    pairs: DataFrame, labelled: list[DataFrame], seed: int, work: Workspace
) -> tuple[DataFrame, int]:
    """A sample of the distinct pairs of different texts that have no label, and their count."""
    is_readable = F.greatest(F.length("written1"), F.length("written2")) <= LONGEST_TEXT
    pairs = pairs.where((F.col("status") == OK) & is_readable & (F.col("text1") != F.col("text2")))
    pairs = work.scratch.keep(pairs.withColumn("pair", _pair_key()))
    keys = pairs.groupBy("pair").agg(F.min("row").alias("row"))
    for known in labelled:
        keys = keys.join(known, on="pair", how="anti")
    keys = work.scratch.keep(keys)
    drawn = keys.orderBy(F.xxhash64("pair", F.lit(seed)), "row").limit(POOL).select("row")
    return work.scratch.keep(pairs.drop("pair").join(drawn, on="row", how="semi")), keys.count()


def _among(pairs: DataFrame, rows: Places) -> DataFrame:
    return pairs.where(F.expr(f"row IN ({', '.join(map(str, rows))})"))  # One call to Java.


def _features(
    pairs: DataFrame, inputs: list[str], scorer: VoteScorer, work: Workspace
) -> tuple[Places, Features]:
    featurizer = scorer.recipe.featurizer(scorer.lexicon)
    rows, (features,) = collect_features(
        pairs.select("row", *inputs), featurizer, [{}], work.scratch
    )
    return rows, features
