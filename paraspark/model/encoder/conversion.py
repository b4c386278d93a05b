"""Converts a sentence-transformers model to CTranslate2 int8: `python -m … SOURCE TARGET`."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np

from paraspark.model.encoder.runtime import Int8Encoder, write_table
from paraspark.model.hub import MANIFEST, UNSUITABLE

LOWEST_COSINE = 0.98
PROBES = [
    "The committee will meet again on Thursday.",
    "El comité volverá a reunirse el jueves.",
    "ستجتمع اللجنة مرة أخرى يوم الخميس.",
    "A text that runs well past the limit on tokens, to check where it is cut. " * 60,
]


def convert(model: Any, source: Path, target: Path) -> None:
    """Write the converted model or a manifest that says why there is none, and the lexicon."""
    reason = _obstacle(model) or _write(model, source, target) or _disagreement(model, target)
    if reason:
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
        (target / MANIFEST).write_text(json.dumps({"unconvertible": reason}))
    if hasattr(model[0], "auto_model") and hasattr(model.tokenizer, "backend_tokenizer"):
        _write_tokenizer(model, target)
        write_table(
            model[0].auto_model.get_input_embeddings().weight.detach().float().numpy(), target
        )


def _write_tokenizer(model: Any, target: Path) -> None:
    model.tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"), pretty=False)


def _obstacle(model: Any) -> str | None:
    layers = [type(layer).__name__ for layer in model]
    if layers not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"]):
        return f"its layers are {', '.join(layers)}"
    if (pooling := _pooling(model)) not in ("mean", "cls"):
        return f"its pooling is {pooling}"
    if model.default_prompt_name or model.truncate_dim:
        return "it has a default prompt, or shortens its vectors"
    if not hasattr(model.tokenizer, "backend_tokenizer"):
        return "it has no fast tokenizer"
    return None


def _pooling(model: Any) -> object:
    return model[1].get_config_dict()["pooling_mode"]


def _write(model: Any, source: Path, target: Path) -> str | None:
    from ctranslate2.converters import TransformersConverter

    modules = source / "modules.json"
    weights = source / (json.loads(modules.read_text())[0]["path"] if modules.exists() else "")
    try:
        TransformersConverter(str(weights)).convert(str(target), quantization="int8")
    except (ValueError, AttributeError, NotImplementedError):
        return f"CTranslate2 can't convert a {type(model[0].auto_model).__name__}"
    _write_tokenizer(model, target)
    manifest = {"pooling": _pooling(model), "max_tokens": model.max_seq_length}
    (target / MANIFEST).write_text(json.dumps(manifest))
    return None


def _disagreement(model: Any, target: Path) -> str | None:
    try:
        converted, _ = Int8Encoder(target, threads=1).encode(PROBES)
    except (ValueError, RuntimeError):
        return "CTranslate2 can't run it as an encoder"
    lowest = np.sum(converted * model.encode(PROBES, normalize_embeddings=True), axis=1).min()
    return None if lowest >= LOWEST_COSINE else f"int8 changes its vectors (cosine {lowest:.3f})"


def main(source: Path, target: Path) -> int:
    from sentence_transformers import SentenceTransformer

    try:
        model = SentenceTransformer(str(source), device="cpu", local_files_only=True)
    except Exception as error:  # Each loader underneath has errors of its own.
        print(str(error).strip().splitlines()[0])
        return UNSUITABLE
    convert(model, source, target)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
