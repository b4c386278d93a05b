"""Cross-validates and fits Meque et al.'s vote: features in the engine, the fit on the driver."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from paraspark.engine.pairs import ROW, Pairs
from paraspark.engine.search.centres import Integers
from paraspark.legacy.folder import Model, save_model
from paraspark.legacy.scorer import VoteScorer
from paraspark.legacy.v1.vote import Array, Features, Tables, Vote
from paraspark.model.scorer import blocks
from paraspark.papers.voters import Truth
from paraspark.tasks.train.assessment import Contender, measured
from paraspark.tasks.train.folds import FOLDS, check_classes
from paraspark.tasks.train.labelled import DECISION, Labelled, Training

EVEN_ODDS = 0.5


def train_vote(
    labelled: Labelled,
    scorer: VoteScorer,
    tables: Sequence[Tables],
    fitter: Callable[[Features, Truth], Vote],
    seed: int,
) -> Training:
    """`tables` has those for each fold left out, and last those of all the pairs."""
    recipe, pairs, progress = scorer.recipe, labelled.pairs, labelled.pairs.engine.progress
    with progress.stage("compute features"):
        rows, features = _features(pairs.among(labelled.labels.index.to_numpy()), scorer, tables)
        labels = labelled.labels.loc[rows]  # Without any whose translation failed.
        truth, folds = labels["truth"].to_numpy(), labels["fold"].to_numpy()
        check_classes(truth, folds)
    with progress.stage(
        "fit", f"{len(rows):,} pairs, {len(recipe.features)} features, {FOLDS} folds"
    ):
        votes = [fitter(own[folds != n], truth[folds != n]) for n, own in enumerate(features)]
    chances: dict[str, Array] = defaultdict(lambda: np.zeros(len(rows)))
    named = np.empty_like(features[-1].named)
    for fold, vote in enumerate(votes[:FOLDS]):
        named[folds == fold] = (unseen := features[fold][folds == fold]).named
        chances["vote"][folds == fold] = vote.probabilities(unseen)
        for voter in vote.voters:
            chances[voter.name][folds == fold] = voter.probabilities(unseen)
    each = {name: Contender(EVEN_ODDS, own, own >= EVEN_ODDS) for name, own in chances.items()}
    results = [{"classifier": name, **measured(own, truth)} for name, own in each.items()]

    parts = recipe.name, recipe.options, scorer.encoder.describe(), recipe.features, votes[-1]
    model = Model(*parts, EVEN_ODDS, tables[-1], labelled.about(seed, labels.index))
    known = pd.DataFrame(named, rows, recipe.features)
    known = known.assign(probability=each["vote"].scores, is_paraphrase=each["vote"].said)
    variants = scorer.text_analysis.variants[1:]
    trips = {f"text{side}_{way}": f"{way}_{side}" for way in variants for side in "12"}
    translated = pairs.map(
        lambda batch: batch.assign(**{name: batch[own] for name, own in trips.items()}),
        ROW | dict.fromkeys(trips, "string"),
    )
    scored, findings = labelled.results(known, final := replace(scorer, model=model), translated)
    columns = [*recipe.features, *trips, "fold", *DECISION, "status"]
    labelled, save = replace(labelled, labels=labels), partial(save_model, model)
    return Training(final, save, labelled, scored, columns, findings, {"results": results})


def _features(
    pairs: Pairs, scorer: VoteScorer, tables: Sequence[Tables]
) -> tuple[Integers, list[Features]]:
    """The pairs' sorted `row`, and their features under each set of tables."""
    featurizer = scorer.recipe.featurizer(scorer.lexicon)

    def featurize(batch: pd.DataFrame) -> pd.DataFrame:
        packed = (
            (block["row"].to_numpy(), [featurizer(block, fitted).to_bytes() for fitted in tables])
            for block in blocks(batch)
        )
        return pd.DataFrame(packed, columns=["rows", "features"])

    found = pairs.engine.collect(
        pairs.map(featurize, {"rows": "array<bigint>", "features": "array<binary>"})
    )
    rows = np.concatenate([np.empty(0, np.int64), *found["rows"]])
    order, by_tables = np.argsort(rows), zip(*found["features"], strict=True)
    return rows[order], [
        Features.stack(list(map(Features.from_bytes, own)))[order] for own in by_tables
    ]
