"""Mines a corpus: K-means proposes pairs, and the model decides."""

from dataclasses import dataclass
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from paraspark.model.scorer import EXPLANATION, Scorer
from paraspark.model.text.status import OK, TRANSLATION_FAILED
from paraspark.options.jobs import MineOptions
from paraspark.pipelines.describing import TextCounts
from paraspark.pipelines.mining.against import against
from paraspark.pipelines.mining.cuts import cuts
from paraspark.pipelines.mining.findings import Findings
from paraspark.pipelines.mining.matching import Matcher, SearchSummary
from paraspark.pipelines.mining.nightly import nightly
from paraspark.pipelines.mining.passages import OFFSETS, by_passages
from paraspark.pipelines.mining.sentences import LONGEST_DOCUMENT
from paraspark.pipelines.mining.within import within
from paraspark.pipelines.workspace import Workspace
from paraspark.search.deletions import Cut
from paraspark.steps.corpus import Corpus, Folding
from paraspark.steps.shipped_model import on_executors
from paraspark.store.folder import Store
from paraspark.tables.corpus import CorpusTable

PAIR_COLUMNS = (
    "id1",
    "id2",
    "text1",
    "text2",
    "similarity",
    "probability",
    "is_paraphrase",
    "relation",
    "decided_by",
)
GROUP_COLUMNS = (
    *("representative", "is_representative", "status"),
    *("group_size", "truncated", "similarity", "probability"),
)


@dataclass(frozen=True)
class Mining:
    """`pairs` is kept, and has the findings' columns and `pair_columns`. `groups` has the input's
    columns, `row` and `group_columns`."""

    pairs: DataFrame
    groups: DataFrame
    pair_columns: tuple[str, ...]
    group_columns: tuple[str, ...]
    found: Findings
    search: SearchSummary
    texts: TextCounts

    @property
    def pair_order(self) -> list[str]:
        return ["number1", "number2", *(name for name in OFFSETS if name in self.pair_columns)]


class Miner:
    """Finds the groups of paraphrases in a corpus, or its matches in another or in a store.

    It reads each row's status at once, so that a caller can check `rows` and `other_rows` before
    the costly work.
    """

    def __init__(
        self,
        given: CorpusTable,
        other: CorpusTable | None,
        asked: MineOptions,
        *,
        scorer: Scorer,
        work: Workspace,
    ) -> None:
        self._given, self._asked, self._work = given, asked, work
        self._scorer = on_executors(scorer, work.spark)
        self._count = given.table.count + (other.table.count if other else 0)
        folding = Folding(longest=LONGEST_DOCUMENT) if asked.mining.passages else Folding.of(scorer)
        with work.progress.stage("fold copies"):
            self.rows = work.scratch.keep(folding.read(given.numbered()))
            self.other_rows: DataFrame | None = None
            if other:
                self.other_rows = work.scratch.keep(folding.read(other.numbered(given.table.count)))
        if other and not other.table.count:
            work.progress.warn(f"{other.table.source} has no rows, so nothing can match it.")

    def mine(self, store: Store | None, *, seed: int) -> Mining:
        """What it adds to the `store` is left for the caller to commit."""
        mining = self._asked.mining
        matcher = Matcher(self._scorer, self._asked, self._work, seed=seed)
        found = self._find(matcher, store)
        for stage in ("encode", "search", "judge"):  # run.json has them, even with nothing to do.
            self._work.progress.seconds.setdefault(stage, 0.0)
        with self._work.progress.stage("group"):
            pairs = self._work.scratch.checkpoint(_with_texts(found))
            self._tell_of_truncated(found)
        pair_columns = PAIR_COLUMNS + (OFFSETS if mining.passages else ())
        pair_columns += (*(EXPLANATION if mining.explain else ()), "request_probability")
        group_columns = GROUP_COLUMNS + (("matched_share",) if mining.passages else ())
        groups = self._groups(found, group_columns)
        summaries = matcher.summary(), matcher.texts
        return Mining(pairs, groups, pair_columns, group_columns, found, *summaries)

    def cuts(self, mined: Mining) -> list[Cut]:
        threshold, asked = self._scorer.threshold, self._asked
        labels, is_against = bool(asked.mining.label), self.other_rows is not None
        return cuts(
            mined.found, threshold, asked.lowest_similarity, labels=labels, against=is_against
        )

    def metrics(self, cuts: list[Cut]) -> dict[str, Any]:
        """What `metrics.json` says of `--label`."""
        name, own = "threshold", self._scorer.threshold
        if own is None:
            name, own = "min_similarity", self._asked.lowest_similarity
        steps = [cut.as_json(name) for cut in cuts]
        chosen = next(step for step in steps if step[name] == own)
        return {"label": self._asked.mining.label, **chosen, "thresholds": steps}

    def _find(self, matcher: Matcher, store: Store | None) -> Findings:
        if store:
            return nightly(matcher, self.rows, store, self._asked.mining.label)
        scratch, count = self._work.scratch, self._count
        corpus = Corpus.of(self.rows, scratch)
        other = None if self.other_rows is None else Corpus.of(self.other_rows, scratch)
        if self._asked.mining.passages:
            return by_passages(matcher, corpus, other, count, self._asked.scoring.reading.language)
        return against(matcher, corpus, other, count) if other else within(matcher, corpus, count)

    def _tell_of_truncated(self, found: Findings) -> None:
        if not self._asked.mining.passages and (count := found.placed.where("truncated").count()):
            self._work.progress.warn(
                f"{count:,} text(s) are truncated: longer than the encoder reads. They were "
                "compared whole, by what differs. To match the sentences inside them: --passages."
            )

    def _groups(self, found: Findings, columns: tuple[str, ...]) -> DataFrame:
        """A row that could not be read represents itself."""
        leaders = found.second.select("number", "id").toDF("leader", "leader_id")
        placed = found.placed.join(leaders, on="leader", how="left")
        rows = self.rows.select("row", "id", "status").join(placed, on="row", how="left")
        failed = (F.col("status") == OK) & F.col("leader").isNull()
        results = {
            "representative": _either_id(rows),
            "is_representative": F.col("leader").eqNullSafe(F.col("number")),
            "status": F.when(failed, TRANSLATION_FAILED).otherwise(F.col("status")),
            "group_size": F.coalesce("group_size", F.lit(1)),
        }
        rows = rows.withColumns(results).select("row", *columns)
        return self._given.table.rows.join(rows, on="row", how="inner")


def _either_id(rows: DataFrame) -> Column:
    leader, own = F.col("leader_id"), F.col("id")
    if rows.schema["leader_id"].dataType != rows.schema["id"].dataType:
        leader, own = leader.cast("string"), own.cast("string")
    return F.coalesce(leader, own)


def _with_texts(found: Findings) -> DataFrame:
    """The pairs with their rows' ids and, unless they are passages, those rows' texts."""
    pairs = found.pairs
    for side, known in (("1", found.first), ("2", found.second)):
        named = known.select("number", "id", "written").toDF(
            f"number{side}", f"id{side}", f"text{side}"
        )
        if f"text{side}" in pairs.columns:
            named = named.drop(f"text{side}")
        pairs = pairs.join(named, on=f"number{side}", how="inner")
    return pairs
