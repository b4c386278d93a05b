"""What a store remembers of the options that it was filled with."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

from paraspark.core.errors import UserError, printable
from paraspark.core.options import flag, is_given, values_of, with_values
from paraspark.core.storage import Storage, shown
from paraspark.io.records import column_key
from paraspark.model.folder import BUILT_IN
from paraspark.model.options import DEFAULT_MODEL
from paraspark.model.scorer import Scorer
from paraspark.tasks.mine.options import MineOptions
from paraspark.tasks.mine.store import Store

# With another value of one of these, tonight's decisions would not fit the earlier ones.
FIXED = (
    *("no_classifier", "effort", "threshold", "mask", "language", "precision"),
    *("within", "min_similarity", "neighbours", "search_recall"),
)
# These may be given anew. A model or an encoder may move, and is known by its checksum.
USUAL = ("model", "encoder", "id", "text", "keep_by")
# A store that moves to the default model takes these anew.
OF_THE_MODEL = ("effort", "threshold")

Asked = TypeVar("Asked", bound=MineOptions)


def with_remembered(asked: Asked, store: Store) -> Asked:
    """The options that were left out are the store's."""
    stored = store.manifest.options
    given = {name: value for name, value in values_of(asked).items() if is_given(value)}
    for name in ("model", "effort", "threshold", "explain") if stored.get("no_classifier") else ():
        if name in given:
            raise _conflict(store, name, given[name], "no_classifier")
    if _moves(store, given.get("model")):
        stored = stored | dict.fromkeys(OF_THE_MODEL)
    for name in FIXED if stored else ():
        is_open = name in OF_THE_MODEL and stored[name] is None
        if (
            name in given
            and not is_open
            and _comparable(name, given[name]) != _comparable(name, stored[name])
        ):
            raise _conflict(store, name, given[name])
    others = set(BUILT_IN) - {stored.get("model"), DEFAULT_MODEL}
    if stored.get("model") in BUILT_IN and given.get("model") in others:
        raise _conflict(store, "model", given["model"])  # Before it balks at the store's effort.
    if stored.get("precision") == "int8" and values_of(asked)["device"] != "cpu":
        raise UserError(
            f"The store {shown(store.path)} was filled in int8, which runs only on CPU. Leave out "
            "--device, or start another store."
        )
    asked = with_values(asked, stored | given)
    if not asked.columns.id:
        raise UserError("--store needs --id: a column by which a row is known on every night.")
    return asked


def remember(
    store: Store, asked: MineOptions, columns: Sequence[str], scorer: Scorer, storage: Storage
) -> None:
    """A new store takes these `columns` and options. One that moves to the default model takes the
    options. Any other must have been filled by this very model."""
    if not store.manifest.generation:
        store.manifest = replace(store.manifest, columns=tuple(columns))
    encoder, stored = scorer.encoder, store.manifest.options
    checksums = {"model": scorer.checksum, "encoder": encoder.revision}
    moves = _moves(store, scorer.name)
    used = {"encoder": encoder.name} if moves else {"model": scorer.name, "encoder": encoder.name}
    for name in used if stored else ():
        if checksums[name] == store.manifest.checksums[name]:
            continue
        if used[name] == stored[name]:
            raise UserError(
                f"The {name} {used[name]} has changed since it filled the store "
                f"{shown(store.path)}. Give the earlier one with {flag(name)}, or start another "
                "store."
            )
        raise _conflict(store, name, used[name])
    if stored and not moves:
        return
    values = values_of(asked) | {"mask": scorer.mask}
    values |= {"encoder": encoder.name, "precision": encoder.precision}
    if scorer.threshold is not None:
        name = scorer.name if scorer.name in BUILT_IN else shown(storage.qualify(scorer.name))
        values |= {"model": name, "effort": scorer.effort, "threshold": scorer.threshold}
    options = {name: values[name] for name in (*FIXED, *USUAL)}
    store.manifest = replace(store.manifest, options=options, checksums=checksums)


def _moves(store: Store, model: str | None) -> bool:
    return model == DEFAULT_MODEL and store.manifest.options.get("model") not in (None, model)


def _comparable(name: str, value: Any) -> Any:
    return sorted(map(column_key, value.split(","))) if name == "within" and value else value


def _conflict(store: Store, name: str, value: object, stored_name: str = "") -> UserError:
    stored = store.manifest.options[stored_name := stored_name or name]
    had = f"with {_typed(stored_name, stored)}" if is_given(stored) else f"without {flag(name)}"
    return UserError(
        f"{_typed(name, value)} conflicts with the store {shown(store.path)}, which was filled "
        f"{had}. Leave it out, or start another store."
    )


def _typed(name: str, value: object) -> str:
    return flag(name) if value is True else f"{flag(name)} {printable(str(value))}"
