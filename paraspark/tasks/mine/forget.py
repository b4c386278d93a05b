"""Removes rows from a store, so that none of its files has their texts."""

import pandas as pd

from paraspark.core.errors import UserError, listed
from paraspark.core.options import build
from paraspark.core.storage import shown
from paraspark.engine.base import Engine, Rows
from paraspark.engine.texts import on_workers
from paraspark.model.opening import open_scorer
from paraspark.tasks.mine.keeping import read_ids, with_ids
from paraspark.tasks.mine.matching import Matcher
from paraspark.tasks.mine.nights import names_of
from paraspark.tasks.mine.options import ForgetJob, MineOptions
from paraspark.tasks.mine.store import Store
from paraspark.tasks.mine.store_options import remember, with_remembered
from paraspark.tasks.mine.withdrawing import put_back, senders, take_out


def forget(job: ForgetJob, engine: Engine, store: Store) -> list[str]:
    """Returns what to tell the user. The store is held for writing."""
    if not store.manifest.generation:
        raise UserError(f"There is no store at {shown(store.path)}.")
    ids = read_ids(engine.storage, str(job.ids), store.manifest.options["id"], "--ids")
    found, lines = pd.DataFrame({"id": []}), []
    if store.manifest.segments:
        found = with_ids(engine, engine.select(store.read("rows"), "id", "number", "run"), ids)
    if unknown := sorted(ids - set(found["id"])):
        engine.progress.warn(
            f"The store has no row for {len(unknown):,} id(s): {listed(unknown, 5)}."
        )
    if len(found):
        runs = {*found["run"], *senders(store, found["number"])["run"]}
        with engine.progress.stage("forget", shown(store.path)):
            orphans, held = take_out(engine, store, found["number"])
        # Done again from the same input, a night would bring its forgotten rows back.
        store.outdate({*orphans["run"], *senders(store, orphans["number"])["run"]} - runs)
        lines = _placed_anew(job, engine, store, orphans, held) if len(orphans) else []
        nights = listed(names_of(store.manifest, runs))
        lines.append(f"Remove the forgotten rows from the inputs and outputs too: {nights}.")
        store.commit()
    store.tidy()  # Unlike after a night, it is an error if an old file stays.
    return [f"Forgot {len(found):,} row(s). The store has {store.manifest.rows:,}.", *lines]


def _placed_anew(
    job: ForgetJob, engine: Engine, store: Store, orphans: pd.DataFrame, held: Rows
) -> list[str]:
    asked = with_remembered(build(MineOptions, {"model": job.model, "models": job.models}), store)
    scorer = open_scorer(asked.scoring, engine.progress, engine.storage, mining=True)
    if scorer.checksum != store.manifest.checksums["model"]:
        raise UserError(
            f"The store was filled by another model than {scorer.name}. Name it with --model."
        )
    remember(store, asked, store.manifest.columns, scorer, engine.storage)
    matcher = Matcher(
        engine,
        on_workers(engine, scorer),
        asked.with_lowest_similarity(scorer.lowest_similarity),
        seed=0,
    )
    matcher.templates = store.manifest.templates
    restored = engine.collect(engine.select(put_back(matcher, store, orphans, held), "id", "run"))
    if not len(restored):
        return [f"{len(orphans):,} of their duplicates have another representative now."]
    return [
        f"{len(restored):,} row(s) were deleted in their favour, and are representatives now: "
        f"{listed(sorted(restored['id']))}. To have them kept, run these nights again: "
        f"{listed(names_of(store.manifest, restored['run']))}."
    ]
