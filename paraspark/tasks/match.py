"""Matches each question to the entry of a list that makes the same request, or to none."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from paraspark.core.errors import UserError, listed, quoted
from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.neighbours import Points, Search
from paraspark.engine.search.shard import NeighbourLimits
from paraspark.engine.texts import on_workers
from paraspark.io.columns import ADDED, OWN
from paraspark.io.table import NESTED, Table
from paraspark.model.opening import open_scorer
from paraspark.model.scorer import Scorer
from paraspark.model.text.sentences import language_of
from paraspark.report import match as report
from paraspark.tasks.corpus import (
    NO_LABEL,
    Corpus,
    CorpusTable,
    check_size,
    first_of_each,
    others_in,
    questions_in,
    read_other,
    read_table,
)
from paraspark.tasks.job import Facts, Outcome, Run, count_rows, why_unscored
from paraspark.tasks.options import TOPIC_SIMILARITY, MatchJob, TwoCorporaOptions
from paraspark.tasks.request_vectors import Requests, Space
from paraspark.tasks.topics.job import largest_topics
from paraspark.tasks.topics.ranking import ranking

MOST_ENTRIES = 1_000_000
WORD_SHARE, FEW_ENTRIES = 0.3, 5
# Texts in two languages share no words. This makes up for about that part of their cosine.
OTHER_LANGUAGE = 1.2
NEIGHBOURS = (5, 50, 1000)  # The next is tried where all are examples of one entry.
SEARCH_RECALL = 0.99
THRESHOLD = 0.5
# Fitted by builders/match_blend.py, with the network and without. `floor` is the least that the
# runner-up scores, and what it scores if there is none.
BLENDS = {
    "network": {
        "cosine": 2.593,
        "request": 0.586,
        "margin": 0.852,
        "few": 1.328,
        "bias": -2.514,
        "floor": -2.691,
    },
    "vectors": {
        "cosine": 4.163,
        "request": 0.0,
        "margin": 1.945,
        "few": 1.093,
        "bias": -2.86,
        "floor": -0.119,
    },
}
COLUMNS = (
    "is_match",
    "match_id",
    "match_probability",
    "runner_up_id",
    "runner_up_probability",
    "status",
)
ENDS = dict.fromkeys(("node1", "node2"), "bigint")


def main(job: MatchJob, run: Run) -> Outcome:
    assert run.second_input
    engine = run.engine
    given = questions_in(read_table(run.input, job.columns, job.marks), job)
    entries = others_in(
        read_other(run.second_input, job.columns, job.other, job.marks), job, answers=False
    )
    run.input.record_texts(*given.names)
    run.second_input.record_texts(*entries.names)
    found = find_matches(given, entries, job, job.work.seed, max_unscored=job.target.max_unscored)
    with engine.progress.stage("write"):
        titles = entry_titles(entries.table, entries.ids)
        rows, more = found.beside(entries, titles)
        run.writer.write_results("matches", rows, given.table, COLUMNS, more=more)

    rows, (questions, listed_rows) = found.rows, found.corpora
    unmatched = questions.placed["node"][~questions.placed["row"].map(rows["is_match"])]
    lacking = ranking(questions, found.questions, TOPIC_SIMILARITY, job.work.seed, among=unmatched)
    uses, doubtful = report.uses(rows, found.entry_of), report.doubtful(rows, found.threshold)
    shown = [*uses["match"], *doubtful["match"].dropna(), *doubtful["runner_up"].dropna()]
    texts = given.shown(questions, doubtful["row"]), entries.shown(listed_rows, shown)
    summary = report.summary(found.facts["matched"], found.metrics)
    sections = report.sections(
        summary, uses, doubtful, *texts, largest_topics(engine, lacking.topics), len(rows)
    )
    return Outcome("Matches", found.facts, sections, found.metrics, "\n".join(summary))


@dataclass(frozen=True)
class Found:
    """`rows` has each `row` with its `status`, `is_match`, and the list's rows that are its `match`
    and `runner_up`, with their probabilities. `entry_of` has the first row of each row's entry."""

    rows: pd.DataFrame
    entry_of: pd.Series
    corpora: tuple[Corpus, Corpus]
    questions: Requests
    threshold: float
    metrics: dict[str, Any]
    facts: Facts

    def beside(
        self, entries: CorpusTable, titles: Mapping[str, str]
    ) -> tuple[Rows, dict[str, str]]:
        """`row`, COLUMNS and the entry's columns, which are mapped to their `titles`."""
        table, engine = entries.table, entries.table.engine
        if nested := [c for c in titles if table.originals and table.kind_of(c).startswith(NESTED)]:
            names = listed(table.names[column] for column in nested)
            engine.progress.warn(
                f"The list's nested columns are left out: {names}. Join by match_id."
            )
        own = {f"match_{column}": column for column in titles if column not in nested}
        schema = ROW | {"match": "bigint", "runner_up": "bigint", "is_match": "boolean"}
        schema |= {
            "match_probability": "double",
            "runner_up_probability": "double",
            "status": "string",
        }
        best = engine.select(table.rows, match="row", match_id=entries.ids, **own)
        second = engine.select(table.rows, runner_up="row", runner_up_id=entries.ids)
        rows = engine.join(engine.upload(self.rows, schema), best, "match", "left")
        return engine.join(rows, second, "runner_up", "left"), {
            k: titles[c] for k, c in own.items()
        }


def entry_titles(table: Table, ids: str) -> dict[str, str]:
    """`match_<name>` for each of the list's columns. Ids that are named id are there already."""
    names = table.output_names(["id", "probability"])
    columns = (
        c for c in table.of_origin(OWN, ADDED) if c != ids or table.names[c].casefold() != "id"
    )
    return {column: f"match_{names[column]}" for column in columns}


def find_matches(
    given: CorpusTable,
    entries: CorpusTable,
    asked: TwoCorporaOptions,
    seed: int,
    *,
    ids: pd.Index | None = None,
    max_unscored: float = 1,
) -> Found:
    """`ids` stand in for those of the `entries`."""
    engine = given.table.engine
    check_size(entries.table, MOST_ENTRIES)
    scorer = on_workers(engine, open_scorer(asked.scoring, engine.progress, engine.storage))
    with engine.progress.stage("fold copies"):
        corpora = (
            Corpus.of(engine, given.numbered(), scorer),
            Corpus.of(engine, entries.numbered(), scorer),
        )
    statuses = [corpus.row_statuses.value_counts().to_dict() for corpus in corpora]
    facts: Facts = {
        "models": scorer.about(),
        "rows": count_rows(given.table, statuses[0], max_unscored),
    }
    facts["against"] = count_rows(entries.table, statuses[1], max_unscored, "rows of --against")
    if reasons := why_unscored(facts["against"]):
        engine.progress.warn(f"Some rows of --against can't be matched: {reasons}.")
    entry_of = _entries(entries, corpora[1], ids)
    questions, examples = (Requests.of(engine, corpus, scorer, seed) for corpus in corpora)
    pairs = candidates(corpora, questions, examples, entry_of, scorer, seed)
    pairs = with_probability(pairs, BLENDS)

    rows = corpora[0].rows.assign(status=corpora[0].row_statuses, node=corpora[0].placed["node"])
    for place, name in enumerate(("match", "runner_up")):
        own = pairs[pairs["place"] == place].set_index("node1")
        rows[name], rows[f"{name}_probability"] = (
            rows["node"].map(own[c]) for c in ("example", "probability")
        )
    threshold = THRESHOLD if asked.scoring.threshold is None else asked.scoring.threshold
    rows["is_match"] = rows["match_probability"] >= threshold
    used = rows["match"][rows["is_match"]].map(entry_of)
    facts["matched"] = {"questions": len(rows), "matched": len(used), "threshold": threshold}
    facts["matched"] |= {"entries": entry_of.nunique(), "entries_used": used.nunique()}
    metrics = _metrics(rows, corpora[1].rows) if asked.marks.label else {}
    return Found(
        rows,
        entry_of,
        corpora,
        questions,
        threshold,
        metrics,
        facts | {"texts": dict(engine.counts)},
    )


def _entries(entries: CorpusTable, corpus: Corpus, ids: pd.Index | None) -> pd.Series:
    """For each of the list's rows that has a text, the first such row with its id."""
    rows = corpus.placed.set_index("row", drop=False)["row"]
    if ids is not None:
        return rows.groupby(ids.factorize(use_na_sentinel=False)[0][rows]).transform("min")
    names = rows.map(entries.table.engine.collect(entries.ids_as_text()).set_index("row")["id"])
    if len(missing := rows[names.fillna("").astype(str).str.strip() == ""]):
        raise UserError(
            f"Data row {missing.min() + 1} of {entries.table.source} has no "
            f"{quoted(entries.table.names[entries.ids])}. Each example needs the id of its entry."
        )
    return rows.groupby(names).transform("min")


def candidates(
    corpora: tuple[Corpus, Corpus],
    questions: Requests,
    examples: Requests,
    entry_of: pd.Series,
    scorer: Scorer,
    seed: int,
) -> pd.DataFrame:
    """For each question, `node1`, its two nearest entries: the row of their nearest `example`,
    whether that `is_copy`, its `cosine`, and the network's log odds of the same `request`."""
    engine, listed_rows = questions.engine, corpora[1].placed
    if not (len(questions.scopes) and len(examples.scopes)):
        names = ["node1", "example", "is_copy", "cosine", "request", "few"]
        return pd.DataFrame(columns=names, dtype=float)
    rows = listed_rows.assign(entry=listed_rows["row"].map(entry_of)).drop_duplicates(
        ["node", "entry"]
    )
    rows = rows[["node", "row", "entry"]].set_axis(["node2", "example", "entry"], axis=1)
    with engine.progress.stage("search"):
        # The list alone shapes the space, so a question's result does not depend on the others.
        space = Space.of(examples, WORD_SHARE, FEW_ENTRIES, seed)
        pairs = _nearest_entries(
            engine, space.points(questions), space.points(examples), rows, seed
        )
    keys = (pairs[end].map(c.rows["key"]) for end, c in zip(ENDS, corpora, strict=True))
    pairs = pairs.assign(is_copy=np.equal(*keys), few=1 - space.trust, request=np.nan)
    languages = (
        pairs[end].map(_languages(r)) for end, r in zip(ENDS, (questions, examples), strict=True)
    )
    pairs["cosine"] = (pairs["cosine"] * np.where(np.equal(*languages), 1, OTHER_LANGUAGE)).clip(
        upper=1
    )
    if "request_probability" not in scorer.on_a_copy:
        return pairs
    # The list's nodes are told from the questions' by their sign.
    texts = engine.concat(
        questions.rows, engine.assign(examples.rows, lambda b: b.assign(node=~b["node"]))
    )
    ends = engine.upload(pairs.assign(row=pairs.index, node2=~pairs["node2"]), ROW | ENDS)
    asked = Pairs(engine, ends, engine.keep(texts), len(pairs), on="node").with_verdict(scorer)
    with engine.progress.stage("judge", f"{len(pairs):,} candidate pairs"):
        decided = engine.collect(asked.decide(scorer, ["request_probability"])).set_index("row")
    return pairs.assign(
        request=logit(decided["request_probability"].astype(float).clip(1e-4, 1 - 1e-4))
    )


def _nearest_entries(
    engine: Engine, questions: Points, examples: Points, rows: pd.DataFrame, seed: int
) -> pd.DataFrame:
    found = []
    for count in NEIGHBOURS:
        limits = NeighbourLimits(count, -0.99, itself=False)
        near = Search(engine, questions, examples, limits, seed).run(SEARCH_RECALL).found
        near = near.rename(columns={"query": "node1", "member": "node2", "similarity": "cosine"})
        best = first_of_each(near.merge(rows, on="node2"), ["node1", "entry"], "rank")
        found.append(best := first_of_each(best, ["node1"], "rank", "entry", count=2))
        crowded = np.setdiff1d(
            near["node1"][near["rank"] == count], best["node1"][best.duplicated("node1")]
        )
        if not len(crowded):
            break
        questions = Points(engine.where(questions.rows, "id", crowded), questions.scopes[crowded])
    return pd.concat(found).drop_duplicates(["node1", "entry"], keep="last", ignore_index=True)


def _languages(requests: Requests) -> pd.Series:
    engine, schema = requests.engine, {"node": "bigint", "language": "string"}
    rows = engine.map(
        requests.rows, lambda b: b.assign(language=b["text"].map(language_of)), schema
    )
    return engine.collect(rows).set_index("node")["language"]


def with_probability(
    pairs: pd.DataFrame, blends: Mapping[str, Mapping[str, float]]
) -> pd.DataFrame:
    """Add each candidate's `probability`, and its `place` among its question's."""
    is_read = pairs["request"].notna().groupby(pairs["node1"]).transform("all")
    blend = (
        pd.DataFrame(blends).T.loc[np.where(is_read, "network", "vectors")].set_axis(pairs.index)
    )
    score = blend["cosine"] * pairs["cosine"] + blend["request"] * pairs["request"].fillna(0)
    scores = score.groupby(pairs["node1"])
    other = (scores.transform("sum") - score).where(scores.transform("size") > 1)
    margin = score - np.fmax(other, blend["floor"])
    odds = score + blend["margin"] * margin + blend["few"] * pairs["few"] + blend["bias"]
    pairs = pairs.assign(probability=expit(odds).round(7).mask(pairs["is_copy"].astype(bool), 1.0))
    pairs = pairs.sort_values(["probability", "is_copy", "example"], ascending=[False, False, True])
    return pairs.assign(place=pairs.groupby("node1").cumcount())


def _metrics(rows: pd.DataFrame, examples: pd.DataFrame) -> dict[str, Any]:
    """A question without a label has no entry."""
    matched = rows[rows["is_match"]]
    labels = examples["label"].to_numpy()[matched["match"].astype(int)]
    right = int(((labels == matched["label"]) & (labels != NO_LABEL)).sum())
    known = examples[examples["label"] != NO_LABEL][["scope", "label"]].drop_duplicates()
    return {"right": right, "wrong": len(matched) - right, "answerable": len(rows.merge(known))}
