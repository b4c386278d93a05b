"""Ranks the topics of a corpus, and follows them by week."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from paraspark.engine.base import Engine, Rows
from paraspark.engine.pairs import ROW
from paraspark.engine.texts import on_workers
from paraspark.io.dates import dates_in
from paraspark.io.values import derived_rows
from paraspark.model.opening import open_scorer
from paraspark.report import topics as report
from paraspark.tasks.corpus import NO_LABEL, Corpus, CorpusTable, questions_in, read_table
from paraspark.tasks.job import Facts, Outcome, Run, count_rows
from paraspark.tasks.options import TopicsJob, TopicsOptions
from paraspark.tasks.request_vectors import Requests
from paraspark.tasks.topics.ranking import TOPICS, Ranking, ranking

ROW_COLUMNS = {"topic": "bigint", "status": "string"}
WEEKS = {"topic": "bigint", "week": "date", "size": "bigint"}
RECENT_WEEKS = 4
BY_CHANCE = 0.01
GROWTH = 1.5


@dataclass(frozen=True)
class Found:
    """`topics` is in no order, and `rows` has `row` and ROW_COLUMNS. `weeks` has WEEKS."""

    topics: Rows
    rows: Rows
    sizes: pd.Series
    weeks: pd.DataFrame | None
    metrics: dict[str, Any]
    facts: Facts


def main(job: TopicsJob, run: Run) -> Outcome:
    engine = run.engine
    given = questions_in(read_table(run.input, job.columns, job.marks, job.date), job)
    run.input.record_texts(*given.names)
    found = find_topics(given, job, job.work.seed, job.target.max_unscored)
    with engine.progress.stage("write"):
        run.writer.write("topics", engine.sort(found.topics, "topic", count=len(found.sizes)))
        run.writer.write_results("rows", found.rows, given.table, list(ROW_COLUMNS))
        if found.weeks is not None:
            run.writer.write(
                "weeks", engine.sort(engine.upload(found.weeks, WEEKS), "topic", "week", count=1)
            )
    largest = largest_topics(engine, found.topics)
    summary = report.summary(largest, found.sizes, given.table.count, found.metrics)
    sections = report.sections(summary, largest, given.table.count, found.weeks)
    return Outcome("Topics", found.facts, sections, found.metrics, report.as_text(summary, largest))


def largest_topics(engine: Engine, topics: Rows) -> pd.DataFrame:
    shown = engine.where(topics, "topic", np.arange(report.SHOWN_TOPICS))
    return engine.collect(shown).sort_values("topic", ignore_index=True)


def find_topics(
    given: CorpusTable, asked: TopicsOptions, seed: int, max_unscored: float = 1
) -> Found:
    table, engine = given.table, given.table.engine
    dates = dates_in(table, asked.date, option="--date") if asked.date else None
    scorer = on_workers(engine, open_scorer(asked.scoring, engine.progress, engine.storage))
    with engine.progress.stage("fold copies"):
        corpus = Corpus.of(engine, given.numbered(), scorer)
    statuses = corpus.row_statuses
    counts = count_rows(table, statuses.value_counts().to_dict(), max_unscored)
    ranked = ranking(corpus, Requests.of(engine, corpus, scorer, seed), asked.min_similarity, seed)
    rows = corpus.rows.assign(topic=corpus.rows["row"].map(ranked.of_row), status=statuses)

    topics, weeks = _with_keys(engine, ranked, bool(asked.marks.keys)), None
    if dates:
        days = engine.collect(derived_rows(table, {"day": dates.days}, {"day": "double"}))
        dated = rows[["row", "topic"]].merge(days.dropna(), on="row")
        weeks, trends = _by_week(dated, len(ranked.sizes))
        topics = engine.join(
            topics, engine.upload(trends, {"topic": "bigint", "trend": "string"}), "topic"
        )
    metrics = pair_metrics(rows[rows["label"] != NO_LABEL]) if asked.marks.label else {}
    facts = {"models": scorer.about(), "rows": counts, "texts": dict(engine.counts)}
    facts["topics"] = {"topics": len(ranked.sizes), "rows": len(ranked.of_row)}
    return Found(
        topics, engine.upload(rows, ROW | ROW_COLUMNS), ranked.sizes, weeks, metrics, facts
    )


def _with_keys(engine: Engine, ranked: Ranking, has_keys: bool) -> Rows:
    if not has_keys:
        return engine.select(ranked.topics, *TOPICS)
    schema = TOPICS | {"within": "string"}
    return engine.map(ranked.topics, lambda b: b.assign(within=b["keys"].map(", ".join)), schema)


def _by_week(rows: pd.DataFrame, count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """WEEKS, which start on Monday, and each topic's `trend`, from rows with a `topic` and a `day`.

    A trend goes by a topic's share of all rows, so a busy or an unfinished week makes none."""
    days = np.sort(rows["day"].to_numpy())
    rows = rows.dropna().astype(np.int64)
    mondays = (rows["day"] - (rows["day"] + 3) % 7).to_numpy().astype("datetime64[D]")
    weeks = rows.assign(week=mondays.tolist()).groupby(["topic", "week"], as_index=False).size()
    trends = pd.DataFrame({"topic": range(count), "trend": None})
    if len(rows):
        topics = rows.groupby("topic")["day"]
        sizes, first = topics.size(), topics.min()
        span = np.clip((days[-1] - days[len(days) // 100]) // 28, 1, RECENT_WEEKS) * 7
        since, recent = (
            1 - np.searchsorted(days, first) / len(days),
            np.mean(days > days[-1] - span),
        )
        lately = (rows["day"] > days[-1] - span).groupby(rows["topic"]).sum()
        grows = (bdtrc(lately - 1, sizes, recent) < BY_CHANCE) & (lately >= GROWTH * recent * sizes)
        is_new = (since <= 0.5) & (since**sizes < BY_CHANCE)
        trends.loc[sizes.index[grows], "trend"] = "growing"
        trends.loc[sizes.index[is_new], "trend"] = "new"
    return weeks, trends


def pair_metrics(rows: pd.DataFrame) -> dict[str, Any]:
    """Of the pairs of rows that share a `topic`, against those that share a `label`."""

    def pairs(*by: str) -> int:
        sizes = rows.groupby(list(by)).size()
        return int((sizes * (sizes - 1) // 2).sum())

    both, found, true = pairs("topic", "label"), pairs("topic"), pairs("scope", "label")
    return {
        "labelled": len(rows),
        "precision": both / found if found else None,
        "recall": both / true if true else None,
        "f1": 2 * both / (found + true) if found + true else None,
    }
