"""What a person should see before the duplicates are deleted."""

import json
import math
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from paraspark.engine.base import Engine, Rows
from paraspark.io.columns import ADDED, OWN
from paraspark.io.subsets import Subsets
from paraspark.io.table import NESTED
from paraspark.model.fields import readable
from paraspark.report.mining import (
    SHOWN_DELETIONS,
    SHOWN_PAIRS,
    STEPS,
    Deletion,
    Example,
    Group,
    Review,
    Row,
)
from paraspark.report.passages import Passage, marked_pair
from paraspark.tasks.corpus import NO_LABEL, CorpusTable
from paraspark.tasks.mine.grouping import Findings

LARGEST_GROUPS = 10
SHOWN_MEMBERS = 3
# So many members of a group are looked at, for different wordings to show.
FETCHED_MEMBERS = 30
OTHER_COLUMNS, OTHER_CHARACTERS = 20, 100
SCORES = ["probability", "similarity"]


def review(
    given: CorpusTable, found: Findings, written: Rows, files: Subsets
) -> tuple[dict[str, int], Review]:
    """`run.json`'s `mined`, and the examples. `written` is kept, and has the findings' pairs with
    their ids and texts, by their index as `row`."""
    engine, pairs, placed = given.table.engine, found.pairs, found.placed.sort_values("row")
    members = placed[placed["number"] != placed["leader"]]
    groups = members.drop_duplicates("leader").set_index("leader")["group_size"].sort_index()
    counts = {"candidates": len(pairs), "matches": int(pairs["is_match"].sum())}
    counts |= {"groups": len(groups), "duplicates": len(members)}

    step = np.floor(pairs["similarity"] * STEPS).clip(upper=STEPS - 1).astype(int)
    verdict = pairs["is_match"].astype(object).where(pairs["probability"].notna(), None)
    steps = Counter(zip(verdict, step, strict=True))

    both_stay = pairs["weaker"].isin(placed["number"])
    both_stay &= ~pairs[["weaker", "stronger"]].isin(members["number"].to_numpy()).any(axis=1)
    nearest = pairs[~pairs["is_match"] & both_stay]
    nearest = nearest.sort_values(SCORES, ascending=False, kind="stable")[:SHOWN_PAIRS]
    shown = _fetched(engine, written, "row", nearest.index)

    own, theirs = found.labels[members["number"]], found.labels[members["leader"]]
    crossing = members[(own != theirs) & (own != NO_LABEL) & (theirs != NO_LABEL)]
    crossing = crossing.sort_values(SCORES, ascending=False, kind="stable")[:SHOWN_PAIRS]
    largest = groups.nlargest(LARGEST_GROUPS)
    inside = members[members["leader"].isin(largest.index)].groupby("node").head(SHOWN_MEMBERS)
    inside = inside.groupby("leader").head(FETCHED_MEMBERS)
    rows = pd.concat([crossing, inside])
    gone = _fetched(engine, found.first, "number", [*rows["number"], *nearest["weaker"]])
    kept = _fetched(engine, found.second, "number", [*rows["leader"], *nearest["stronger"]])

    def miss(row: Any) -> Example:
        pair = shown[row.Index]
        stronger, weaker = (
            (pair.text2, pair.text1) if row.first_is_weaker else (pair.text1, pair.text2)
        )
        figures = pair.similarity, _or_none(pair.probability), pair.reasons
        return Example(kept[row.stronger].id, stronger, gone[row.weaker].id, weaker, *figures)

    def deletions(chosen: pd.DataFrame) -> list[Example]:
        return [
            Example(a.id, a.written, b.id, b.written, row.similarity, _or_none(row.probability))
            for row in chosen.itertuples()
            for a, b in [(kept[row.leader], gone[row.number])]
        ]

    def wordings(leader: int) -> list[str]:
        texts = (gone[number].written for number in inside["number"][inside["leader"] == leader])
        return list(dict.fromkeys(texts))[:SHOWN_MEMBERS]

    return counts, Review(
        steps=[{"is_paraphrase": v, "step": s, "count": n} for (v, s), n in steps.items()],
        by_size=groups.value_counts().to_dict(),
        deleted=len(members),
        weakest=_deletions(given, found, members.sort_values(SCORES, kind="stable"), files),
        nearest=list(map(miss, nearest.itertuples())),
        largest=[
            Group(size, kept[n].id, kept[n].written, wordings(n)) for n, size in largest.items()
        ],
        crossing=deletions(crossing),
    )


def _fetched(engine: Engine, rows: Rows, by: str, numbers: ArrayLike) -> dict[int, Any]:
    """A few rows by their number, with ids as text."""
    if not np.size(numbers):
        return {}
    ids = {name: "string" for name in engine.types(rows) if name in ("id", "id1", "id2")}
    chosen = engine.cast(engine.where(rows, by, numbers), **ids)

    frame = engine.collect(chosen).set_index(by)
    if "written" in frame:
        frame["written"] = frame["written"].map(readable)
    return dict(zip(frame.index, frame.itertuples(index=False), strict=True))


def _deletions(
    given: CorpusTable, found: Findings, members: pd.DataFrame, files: Subsets
) -> list[Deletion]:
    """The first few. The engine marks and folds their texts, so the driver gets no long ones."""

    def compared(batch: pd.DataFrame) -> pd.DataFrame:
        pairs = map(marked_pair, batch["written"].map(readable), batch["other"].map(readable))
        return batch.assign(texts=[json.dumps([each.pieces for each in pair]) for pair in pairs])

    engine, members = given.table.engine, members[:SHOWN_DELETIONS]
    if not len(members):
        return []
    rows = engine.upload(members, dict.fromkeys(("number", "leader"), "bigint"))
    leaders = engine.select(found.second, leader="number", id="id", other="written")
    rows = engine.join(rows, engine.cast(leaders, id="string"), "leader")
    rows = engine.join(rows, engine.select(found.first, "number", "written"), "number")
    schema = {"number": "bigint", "id": "string", "texts": "string"}
    marked = engine.collect(engine.map(rows, compared, schema))
    row_of = found.placed.set_index("number")["row"]
    members = members.merge(marked, on="number", suffixes=("_own", ""))
    own = _own_rows(given, [*members["row"], *row_of[row_of.index.isin(members["leader"])]], files)
    deletions = []
    for each in members.itertuples():
        gone, kept = map(Passage, json.loads(each.texts))
        leader = own.get(row_of.get(each.leader)) or Row(each.id, kept)
        score = each.similarity if math.isnan(each.probability) else each.probability
        deletions.append(
            Deletion(own[each.row]._replace(text=gone), leader._replace(text=kept), score)
        )
    return deletions


def _own_rows(given: CorpusTable, rows: ArrayLike, files: Subsets) -> dict[int, Row]:
    """Without their texts."""
    table, engine = given.table, given.table.engine
    used, names = {given.ids, *(each.column for each in given.columns)}, table.output_names(())
    others = [
        column
        for column in table.of_origin(OWN, ADDED)
        if column not in used
        and not (table.kind_of(column).startswith(NESTED) or table.traits_of(column).chats)
    ][:OTHER_COLUMNS]

    def shortened(batch: pd.DataFrame) -> pd.DataFrame:
        return batch.assign(**{c: batch[c].fillna("").map(_start) for c in others})

    chosen = engine.assign(engine.where(table.texts(*others), "row", rows), shortened)
    chosen = engine.collect(engine.join(chosen, given.ids_as_text(), "row"))
    return {
        row["row"]: Row(
            row["id"],
            Passage([]),
            *files.place_of(row["row"]),
            {names[column]: row[column] for column in others if row[column]},
        )
        for row in chosen.to_dict("records")
    }


def _start(text: str) -> str:
    return text[:OTHER_CHARACTERS] + ("…" if text[OTHER_CHARACTERS:] else "")


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value
