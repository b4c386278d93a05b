"""The model folder: `model.json` and `weights.npz`. Loading it runs no code."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from paraspark import __version__
from paraspark.digests import digest_of_file, digest_of_value
from paraspark.errors import UserError
from paraspark.frozen.v1.features import Tables
from paraspark.frozen.v1.vote import Vote, Voter

FORMAT_VERSION = 1
DESCRIPTION = "model.json"
WEIGHTS = "weights.npz"
BUILT_IN = {
    path.parent.name: path.parent for path in Path(__file__).parent.glob(f"*/{DESCRIPTION}")
}


@dataclass(frozen=True)
class Model:
    """`recipe` is the job that trains such models; `options` are what it needs at scoring.
    `feature_version` is the package of `frozen` that computes its features."""

    recipe: str
    options: dict[str, Any]
    encoder: dict[str, str]
    features: tuple[str, ...]
    vote: Vote
    threshold: float
    tables: Tables = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    feature_version: int = 1


def save_model(model: Model, folder: Path) -> None:
    arrays: dict[str, Any] = {f"table.{name}": table for name, table in model.tables.items()}
    arrays["typical"] = model.vote.typical
    for voter in model.vote.voters:
        for number, (weights, bias) in enumerate(voter.layers):
            arrays |= {
                f"{voter.name}.{number}.weights": weights,
                f"{voter.name}.{number}.bias": bias,
            }
        if voter.wide is not None:
            arrays[f"{voter.name}.wide"] = voter.wide.astype(np.float32)
    folder.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(folder / WEIGHTS, allow_pickle=False, **arrays)
    voters = model.vote.voters
    description = {
        "format_version": FORMAT_VERSION,
        "paraspark": __version__,
        "recipe": model.recipe,
        "feature_version": model.feature_version,
        "options": model.options,
        "encoder": model.encoder,
        "features": model.features,
        "voters": [{"name": v.name, "weight": v.weight, "layers": len(v.layers)} for v in voters],
        "calibration": model.vote.calibration,
        "threshold": model.threshold,
        "training": model.training,
        "weights_sha256": digest_of_file(folder / WEIGHTS),
    }
    description["sha256"] = digest_of_value(description)
    (folder / DESCRIPTION).write_text(json.dumps(description, indent=2) + "\n")


def load_built_in(name: str) -> Model:
    return load_model(BUILT_IN[name], name)


def load_model(folder: Path, name: str) -> Model:
    """`name` is what the user called it. It may be a training run's whole output."""
    folder = folder / "model" if (folder / "model" / DESCRIPTION).is_file() else folder
    if not (folder / DESCRIPTION).is_file():
        raise UserError(
            f"{name} is no model: it has no {DESCRIPTION}. Give --model the model/ folder that "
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
    voters = [_voter(arrays, **voter) for voter in description["voters"]]
    slope, intercept = description["calibration"]
    return Model(
        description["recipe"],
        description["options"],
        description["encoder"],
        tuple(description["features"]),
        Vote(voters, arrays["typical"], (slope, intercept)),
        description["threshold"],
        {k.removeprefix("table."): v for k, v in arrays.items() if k.startswith("table.")},
        description["training"],
        description.get("feature_version", 1),
    )


def _voter(arrays: dict[str, Any], *, name: str, weight: float, layers: int) -> Voter:
    stack = [(arrays[f"{name}.{n}.weights"], arrays[f"{name}.{n}.bias"]) for n in range(layers)]
    return Voter(name, weight, stack, arrays.get(f"{name}.wide"))
