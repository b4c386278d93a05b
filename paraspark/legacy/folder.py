"""Model folders of formats 1 to 3: a vote, a cascade, and either with a correction."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paraspark import __version__
from paraspark.legacy.corrected_vote import CorrectedVote
from paraspark.legacy.v1.vote import Tables, Vote, Voter
from paraspark.legacy.v2.cascade import Cascade
from paraspark.model.folder import (
    WEIGHTS,
    ModelFolder,
    reporting_damage,
    write_description,
)
from paraspark.model.options import FAST

JUDGED = "judged."  # Before the names of that vote's arrays.


@dataclass(frozen=True)
class Model:
    """`recipe` is the job that trains such models; `options` are what it needs at scoring.
    `feature_version` is the package of `legacy` that computes its features. `cuts` has the
    thresholds that differ from `threshold`: for "fast", "mine" and "mine fast"."""

    recipe: str
    options: dict[str, Any]
    encoder: dict[str, str]
    features: tuple[str, ...]
    vote: Vote | Cascade
    threshold: float
    tables: Tables = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    feature_version: int = 1
    cuts: Mapping[str, float] = field(default_factory=dict)
    checksum: str = ""  # Of the weights as they were loaded.

    def threshold_for(self, effort: str, *, mining: bool) -> float:
        name = FAST if effort == FAST else ""
        usual = self.cuts.get(name, self.threshold)
        return self.cuts.get(f"mine {name}".strip(), usual) if mining else usual


def save_model(model: Model, folder: Path) -> None:
    """The Spanish study's, in format 1."""
    vote = model.vote
    assert isinstance(vote, Vote)
    arrays: dict[str, Any] = {f"table.{name}": table for name, table in model.tables.items()}
    arrays["typical"] = vote.typical
    for voter in vote.voters:
        for number, (weights, bias) in enumerate(voter.layers):
            arrays[f"{voter.name}.{number}.weights"] = weights
            arrays[f"{voter.name}.{number}.bias"] = bias
    np.savez_compressed(folder / WEIGHTS, **arrays)
    description = {
        "format_version": 1,
        "paraspark": __version__,
        "recipe": model.recipe,
        "feature_version": model.feature_version,
        "options": model.options,
        "encoder": model.encoder,
        "features": model.features,
        "voters": [
            {"name": v.name, "weight": v.weight, "layers": len(v.layers)} for v in vote.voters
        ],
        "calibration": vote.calibration,
        "threshold": model.threshold,
        "training": model.training,
    }
    write_description(description, folder)


def load_model(folder: ModelFolder) -> Model:
    with reporting_damage(folder.name):
        return _load(dict(folder.description), folder.weights)


def _load(description: dict[str, Any], weights: Path) -> Model:
    with np.load(weights, allow_pickle=False) as stored:
        arrays = dict(stored)
    return Model(
        description["recipe"],
        description["options"],
        description["encoder"],
        tuple(description["features"]),
        _cascade(description, arrays) if "rules" in description else _vote(description, "", arrays),
        description["threshold"],
        {k.removeprefix("table."): v for k, v in arrays.items() if k.startswith("table.")},
        description["training"],
        description.get("feature_version", 1),
        description.get("cuts", {}),
        description["weights_sha256"],
    )


def _cascade(description: dict[str, Any], arrays: dict[str, Any]) -> Cascade:
    judged = description["judged"] and _vote(description["judged"], JUDGED, arrays)
    rules, (low, high) = tuple(description["rules"]), description["gate"]
    return Cascade(
        _vote(description, "", arrays), rules, judged, (low, high), description["summary_width"]
    )


def _vote(description: dict[str, Any], prefix: str, arrays: dict[str, Any]) -> Vote:
    def voter(name: str, weight: float, layers: int) -> Voter:
        key = f"{prefix}{name}"
        stack = [(arrays[f"{key}.{n}.weights"], arrays[f"{key}.{n}.bias"]) for n in range(layers)]
        return Voter(name, weight, stack, arrays.get(f"{key}.wide"))

    slope, intercept = description["calibration"]
    voters = [voter(**about) for about in description["voters"]]
    parts = voters, arrays[f"{prefix}typical"], (slope, intercept)
    if name := description.get("correction"):
        return CorrectedVote(*parts, correction=voter(name, 1, 1))
    return Vote(*parts)
