"""The model folder: `model.json` and `weights.npz`. Loading it runs no code."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paraspark import __version__
from paraspark.digests import digest_of_file, digest_of_value
from paraspark.errors import UserError
from paraspark.frozen.corrected1.vote import CorrectedVote
from paraspark.frozen.v1.features import Tables
from paraspark.frozen.v1.vote import Vote, Voter
from paraspark.frozen.v2.cascade import Cascade
from paraspark.options.models import FAST

# A model is stored in the oldest format that can hold it: 1 for a vote, 2 for a cascade, and 3
# for either with a correction.
FORMAT_VERSION = 3
DESCRIPTION = "model.json"
WEIGHTS = "weights.npz"
JUDGED = "judged."  # Before the names of that vote's arrays.
BUILT_IN = {
    path.parent.name: path.parent for path in Path(__file__).parent.glob(f"*/{DESCRIPTION}")
}


@dataclass(frozen=True)
class Model:
    """`recipe` is the job that trains such models; `options` are what it needs at scoring.
    `feature_version` is the package of `frozen` that computes its features. `cuts` has the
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
    arrays: dict[str, Any] = {f"table.{name}": table for name, table in model.tables.items()}
    if isinstance(cascade := model.vote, Cascade):
        votes = _stored_vote(cascade.fast, "", arrays) | {
            "judged": cascade.judged and _stored_vote(cascade.judged, JUDGED, arrays),
            "rules": cascade.rules,
            "gate": cascade.gate,
            "summary_width": cascade.summary_width,
            "cuts": dict(model.cuts),
        }
    else:
        votes = _stored_vote(cascade, "", arrays)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / WEIGHTS, **arrays)
    description = {
        "format_version": 3 if "correction" in votes else 2 if "rules" in votes else 1,
        "paraspark": __version__,
        "recipe": model.recipe,
        "feature_version": model.feature_version,
        "options": model.options,
        "encoder": model.encoder,
        "features": model.features,
        **votes,
        "threshold": model.threshold,
        "training": model.training,
        "weights_sha256": digest_of_file(folder / WEIGHTS),
    }
    description["sha256"] = digest_of_value(description)
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n")


def _stored_vote(vote: Vote, prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    """Adds its weights to `arrays`, and returns its description."""
    arrays[f"{prefix}typical"] = vote.typical
    corrections = [vote.correction] if isinstance(vote, CorrectedVote) else []
    for voter in (*vote.voters, *corrections):
        for number, (weights, bias) in enumerate(voter.layers):
            arrays[f"{prefix}{voter.name}.{number}.weights"] = weights
            arrays[f"{prefix}{voter.name}.{number}.bias"] = bias
        if voter.wide is not None:
            arrays[f"{prefix}{voter.name}.wide"] = voter.wide.astype(np.float32)
    voters = [{"name": v.name, "weight": v.weight, "layers": len(v.layers)} for v in vote.voters]
    corrected = {"correction": corrections[0].name} if corrections else {}
    return {"voters": voters, "calibration": vote.calibration, **corrected}


def load_built_in(name: str) -> Model:
    return load_model(BUILT_IN[name], name)


def load_model(folder: Path, name: str) -> Model:
    """`name` is what the user called it. It may be a training run's whole output."""
    folder = folder / "model" if (folder / "model" / DESCRIPTION).is_file() else folder
    if not (folder / DESCRIPTION).is_file():
        raise UserError(
            f"{name} is no model: it has no {DESCRIPTION}. Name the model/ folder that "
            "a training job wrote."
        )
    try:
        return _load(folder, name)
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        cause = f"{DESCRIPTION} lacks {error}" if isinstance(error, KeyError) else error
        cause = f"{DESCRIPTION} is not JSON" if isinstance(error, json.JSONDecodeError) else cause
        raise UserError(f"The model {name} is damaged: {cause}. Copy or train it again.") from None


def _load(folder: Path, name: str) -> Model:
    description = json.loads((folder / DESCRIPTION).read_bytes())
    if description["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"The model {name} has the newer format {description['format_version']}, and this "
            f"paraspark reads up to {FORMAT_VERSION}. Upgrade paraspark."
        )
    if description.pop("sha256") != digest_of_value(description):
        raise ValueError(f"{DESCRIPTION} has changed since it was written")
    if not (folder / WEIGHTS).is_file():
        raise ValueError(f"{WEIGHTS} is missing")
    if digest_of_file(folder / WEIGHTS) != description["weights_sha256"]:
        raise ValueError(f"{WEIGHTS} does not match its checksum")
    with np.load(folder / WEIGHTS, allow_pickle=False) as stored:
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
