"""Average linkage in bounded memory.

Two groups merge while their members are alike on average, so none can grow along a chain. That
average is the product of their mean vectors, and a group needs to keep nothing else. Many groups
are linked within K-means cells, and then again within other cells.
"""

import math
from functools import partial

import numpy as np
import pandas as pd

from paraspark.engine.base import Engine, Rows
from paraspark.engine.search.centres import COARSE, Centres, Doubles, Integers, coarse
from paraspark.engine.search.neighbours import MAX_CLUSTERS, POINTS_PER_CLUSTER, Points
from paraspark.model.packing import pack, unpack
from paraspark.tasks.request_vectors import unit

LARGEST_CELL = 2_500
ROUNDS = 4
GROUPS = {"id": "bigint", "scope": "bigint", "size": "bigint", "vector": "binary"}
HEAD = 16  # A group's id and size, before its vector.


def linked(engine: Engine, points: Points, cut: float, seed: int) -> tuple[pd.Series, Rows]:
    """By each point's id, its group's. Also each group's `id` and mean `vector`."""
    groups = engine.assign(points.rows, lambda batch: batch.assign(size=1), size="bigint")
    scopes, group_of = points.scopes, points.scopes.index.to_series()
    for number in range(ROUNDS):
        cells = _cells(engine, Points(groups, scopes), seed + number)
        is_last = cells.nunique() == scopes.nunique()
        groups = _link_cells(engine, groups, cells, cut)
        merged = engine.collect(engine.select(groups, "id", "scope", "members")).set_index("id")
        members = merged["members"].explode().astype(np.int64)
        group_of = group_of.map(pd.Series(members.index, members))
        scopes = merged["scope"].sort_index()
        if is_last:
            break
    loose = engine.collect(engine.map(groups, partial(_loose, cut), {"id": "bigint"}))["id"]
    freed = group_of.index[group_of.isin(loose)]
    means = (
        engine.where(groups, "id", scopes.index.difference(loose)),
        engine.where(points.rows, "id", freed),
    )
    group_of[freed] = freed
    return group_of, engine.concat(*(engine.select(each, "id", "vector") for each in means))


def _loose(cut: float, groups: pd.DataFrame) -> pd.DataFrame:
    """A few texts reach the cut by chance, so they must be more alike: two, twice as much."""
    sizes, squares = (
        groups["size"],
        np.square(unpack(groups["vector"]), dtype=np.float64).sum(axis=1),
    )
    return groups[(sizes > 1) & (sizes * squares - 1 < (sizes - 1) * cut * (1 + 2 / sizes))]


def _cells(engine: Engine, groups: Points, seed: int) -> pd.Series:
    """By id. A cell is a small scope, or else one cluster of a large one, or a part of that."""
    places = groups.scopes.rename_axis("id").to_frame().assign(cluster=0)
    large = places.index[places.groupby("scope")["scope"].transform("size") > LARGEST_CELL]
    if len(large):
        k = min(math.ceil(2 * len(large) / LARGEST_CELL), MAX_CLUSTERS)
        size = min(max(k * POINTS_PER_CLUSTER, LARGEST_CELL), len(large))
        drawn = np.random.default_rng(seed).choice(large, size, False)
        sample = engine.collect(
            engine.where(engine.select(groups.rows, "id", "vector"), "id", drawn)
        )
        centres = Centres.fitted(_directions(sample.sort_values("id")), k, seed)
        nearest = engine.map(
            groups.rows,
            lambda batch: batch.assign(cluster=centres.nearest(_directions(batch))),
            {"id": "bigint", "cluster": "bigint"},
        )
        places.loc[large, "cluster"] = engine.collect(nearest).set_index("id")["cluster"]
    clusters = places.sample(frac=1, random_state=seed % 2**31).groupby(["scope", "cluster"])
    parts = clusters.cumcount() % np.ceil(clusters["scope"].transform("size") / LARGEST_CELL)
    return places.assign(part=parts).groupby(["scope", "cluster", "part"]).ngroup()


def _directions(groups: pd.DataFrame) -> np.ndarray:
    return unit(unpack(groups["vector"]))


def _link_cells(engine: Engine, groups: Rows, cells: pd.Series, cut: float) -> Rows:
    """GROUPS, each with the ids of the `members` that it was made of."""

    def packed(batch: pd.DataFrame) -> pd.DataFrame:
        heads = map(np.ndarray.tobytes, batch[["id", "size"]].to_numpy(">i8"))
        return batch.assign(vector=list(map(bytes.__add__, heads, batch["vector"])))

    def link(batch: pd.DataFrame) -> pd.DataFrame:
        rows = []
        for scope, held in zip(batch["scope"], map(sorted, batch["vector"]), strict=True):
            ids, sizes = np.array([np.frombuffer(each, ">i8", 2) for each in held], np.int64).T
            means = unpack(each[HEAD:] for each in held).astype(np.float64)
            leaders = average_linkage(means, sizes, cut)
            for place, members in pd.Series(leaders).groupby(leaders).indices.items():
                rows.append((ids[place], scope, sizes[place], pack(means[place]), ids[members]))
        return pd.DataFrame(rows, columns=[*GROUPS, "members"])

    placed = engine.upload(cells.rename("cell").reset_index(), {"id": "bigint", "cell": "bigint"})
    schema = {"cell": "bigint", "scope": "bigint", "vector": "binary"}
    rows = engine.map(engine.join(groups, placed, "id"), packed, schema)
    lists = engine.group(rows, "cell", "scope", vector="list")
    return engine.keep(engine.map(lists, link, GROUPS | {"members": "array<bigint>"}))


def average_linkage(means: Doubles, sizes: Integers, cut: float) -> Integers:
    """For each group, the first of those that it merges with. That one's mean and size become
    those of them all. Groups that are each other's nearest can merge at once, in any order."""
    leaders, active = np.arange(len(means)), np.arange(len(means))
    while len(active) > 1:
        grid = coarse(means[active])  # No rounding, so the same on every machine.
        products = grid @ grid.T
        np.fill_diagonal(products, -np.inf)
        nearest, places = products.argmax(axis=1), np.arange(len(active))
        # A merged group is never nearer than both of its parts, so the others are finished.
        goes_on = products[places, nearest] >= cut * COARSE**2
        firsts = places[goes_on & (nearest[nearest] == places) & (places < nearest)]
        first, second = active[firsts], active[nearest[firsts]]
        total = sizes[first] + sizes[second]
        means[first] += (means[second] - means[first]) * (sizes[second] / total)[:, None]
        sizes[first], leaders[second] = total, first
        leaders = leaders[leaders]
        active = np.setdiff1d(active[goes_on], second)
    return leaders
