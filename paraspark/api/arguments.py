"""From a call's arguments to groups of options."""

import os
from collections.abc import Mapping
from typing import Any

from paraspark.errors import UserError, listed
from paraspark.options.values import build, options_of, refuse_rivals

# Beside the named arguments. The jobs' other options are about files.
OPTIONS = (
    *("language", "encoder", "precision", "device", "spacy_model", "english_spacy_model"),
    *("translator", "translator_url", "translator_rate", "translator_timeout", "seed"),
    *("effort", "judge", "models", "start_from"),
)

Location = str | os.PathLike[str]


def grouped(
    function: str, named: Mapping[str, object], more: Mapping[str, object], *groups: Any
) -> list[Any]:
    """An instance of each of the `groups`, from the `named` arguments and any `more`."""
    known = [name for group in groups for name in options_of(group) if name in OPTIONS]
    if unknown := set(more) - set(known):
        raise UserError(f"{function} has no option {listed(unknown)}. There are: {listed(known)}.")
    values = {**named, **more}
    refuse_rivals(
        [name for name, value in values.items() if value is not None and value is not False]
    )
    return [build(g, {k: v for k, v in values.items() if k in options_of(g)}) for g in groups]
