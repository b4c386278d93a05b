"""A model folder of any format: `model.json` and its weights. Opening it runs no code."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraspark.core.digests import digest_of_file, digest_of_value
from paraspark.core.errors import UserError

NEWEST_FORMAT = 4
DESCRIPTION = "model.json"
WEIGHTS = "weights.npz"
SMALL = "small.npz"  # In format 4, a smaller network.
CHECKSUMS = {WEIGHTS: "weights_sha256", SMALL: "small_sha256"}
BUILT_IN = {
    path.parent.name: path.parent
    for path in sorted(Path(__file__).parent.parent.glob(f"*/builtin-*/{DESCRIPTION}"))
}


@dataclass(frozen=True)
class ModelFolder:
    """One whose checksums hold. `name` is what the user called it."""

    name: str
    description: Mapping[str, Any]
    weights: Path

    @classmethod
    def read(cls, folder: Path, name: str) -> "ModelFolder":
        if not (folder / DESCRIPTION).is_file():
            raise UserError(
                f"{name} is no model: it has no {DESCRIPTION}. Name the model/ folder that "
                "a training job wrote."
            )
        with reporting_damage(name):
            description = json.loads((folder / DESCRIPTION).read_bytes())
            if (version := description["format_version"]) > NEWEST_FORMAT:
                raise UserError(
                    f"The model {name} has the newer format {version}, and this paraspark reads "
                    f"up to {NEWEST_FORMAT}. Upgrade paraspark."
                )
            if description.pop("sha256") != digest_of_value(description):
                raise ValueError(f"{DESCRIPTION} has changed since it was written")
            for file in (WEIGHTS, *([SMALL] if CHECKSUMS[SMALL] in description else [])):
                if not (folder / file).is_file():
                    raise ValueError(f"{file} is missing")
                if digest_of_file(folder / file) != description[CHECKSUMS[file]]:
                    raise ValueError(f"{file} does not match its checksum")
        return cls(name, description, folder / WEIGHTS)


def write_description(description: Mapping[str, Any], folder: Path) -> None:
    """With the checksums, once the weights are there."""
    whole = {key: value for key, value in description.items() if key not in CHECKSUMS.values()}
    whole |= {k: digest_of_file(folder / f) for f, k in CHECKSUMS.items() if (folder / f).exists()}
    whole["sha256"] = digest_of_value(whole)
    (folder / DESCRIPTION).write_text(json.dumps(whole, indent=2) + "\n")


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        cause = f"{DESCRIPTION} lacks {error}" if isinstance(error, KeyError) else error
        cause = f"{DESCRIPTION} is not JSON" if isinstance(error, json.JSONDecodeError) else cause
        raise UserError(f"The model {name} is damaged: {cause}. Copy or train it again.") from None
