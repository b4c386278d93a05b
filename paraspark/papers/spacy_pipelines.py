"""spaCy pipelines: finding one, and checking it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from paraspark.core.digests import digest_of_value
from paraspark.core.errors import UserError

SPANISH = ("es_core_news_lg", "es_core_news_md")
NO_SPACY = "spaCy is not installed. Install it with: pip install 'spacy>=3.8,<4'"


@dataclass(frozen=True)
class Pipeline:
    """`source` finds it again: a package's name, or the folder that was given."""

    name: str
    version: str
    folder: Path
    source: str

    @property
    def key(self) -> str:
        """What its folder is shipped under."""
        return digest_of_value(self)[:16]


def find_pipeline(candidates: Sequence[str], *, language: str, parser: bool) -> Pipeline:
    """The first of these installed packages or folders."""
    if find_spec("spacy") is None:
        raise UserError(NO_SPACY)
    for candidate in candidates:
        spec = find_spec(candidate) if candidate.isidentifier() else None
        root = Path(spec.origin).parent if spec and spec.origin else Path(candidate).expanduser()
        for config in (*root.glob("config.cfg"), *root.glob("*/config.cfg")):
            source = candidate if spec and spec.origin else str(root.resolve())
            return _checked(config.parent.resolve(), source, language, parser)
    names = [candidate for candidate in candidates if candidate.isidentifier()]
    if not names:
        raise UserError(f"There is no spaCy pipeline in {candidates[0]}.")
    option = "--spacy-model" if language == "es" else "--english-spacy-model"
    raise UserError(
        f"The spaCy pipeline {' or '.join(names)} is not installed. Install it with: python -m "
        f"spacy download {names[0]} (on conda-forge: spacy-model-{names[-1]}), or give its "
        f"folder as {option}."
    )


def _checked(folder: Path, source: str, language: str, parser: bool) -> Pipeline:
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        pipeline = Pipeline(f"{meta['lang']}_{meta['name']}", meta["version"], folder, source)
    except (OSError, ValueError, KeyError):
        raise UserError(f"{folder} is no spaCy pipeline: its meta.json can't be read.") from None
    if meta["lang"] != language:
        raise UserError(f"The pipeline {pipeline.name} is not for the language {language}.")
    if not meta.get("vectors", {}).get("width") or (parser and "parser" not in meta["pipeline"]):
        raise UserError(
            f"{pipeline.name} lacks word vectors or a parser. Use an md or lg pipeline."
        )
    return pipeline
