"""From plain values to a checked group of options, and back. A group may hold other groups."""

import math
from collections.abc import Collection, Mapping
from dataclasses import Field, field, fields, is_dataclass, replace
from typing import Any, TypeVar

from paraspark.core.errors import UserError, listed, quoted

# Options that exclude each other.
EXCLUSIVE = (
    ("input", "dataset"),
    ("no_header", "header_row"),
    ("similar", "votes"),
    ("text", "text1"),
    ("text", "text2"),
    ("target_precision", "target_recall"),
    ("against", "keep_by"),
    ("store", "against"),
    ("store", "passages"),
    *(
        ("no_classifier", other)
        for other in ("model", "effort", "threshold", "explain", "submission")
    ),
    *(("no_labels", other) for other in ("label", "similar", "votes", "rating")),
)

Group = TypeVar("Group")


class DefaultInt(int):
    """A default that can be told from the same number when it is given."""


class DefaultFloat(float):
    pass


def is_given(value: object) -> bool:
    return not (value is None or value is False or isinstance(value, DefaultInt | DefaultFloat))


def option(default: Any, help: str, metavar: str | None = None, **rules: Any) -> Any:
    """A field that is also an option. The `rules` are `type`, `choices`, `between=(low, high)`,
    and argparse's `nargs`, `const` and `action`."""
    return field(default=default, metadata={"help": help, "metavar": metavar, **rules})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def options_of(group: Any) -> dict[str, Field[Any]]:
    """Every option of a group and of those inside it, by name."""
    options: dict[str, Field[Any]] = {}
    for part in fields(group):
        options |= options_of(part.type) if is_dataclass(part.type) else {part.name: part}
    return options


def values_of(group: Any) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for part in fields(group):
        value = getattr(group, part.name)
        values |= values_of(value) if is_dataclass(value) else {part.name: value}
    return values


def with_values(group: Group, values: Mapping[str, object]) -> Group:
    """With other values for those of these options that it has."""
    current: Any = group
    changes = {f.name: values[f.name] for f in fields(current) if f.name in values}
    for part in (f.name for f in fields(current) if is_dataclass(f.type)):
        changes[part] = with_values(getattr(group, part), values)
    return replace(current, **changes)


def build(group: type[Group], values: Mapping[str, object]) -> Group:
    """The group with these options, checked. None leaves one at its default."""
    given = checked(options_of(group), values)
    refuse_exclusive(given)
    return _assembled(group, given)


def refuse_exclusive(given: Collection[str]) -> None:
    for first, second in EXCLUSIVE:
        if first in given and second in given:
            raise UserError(f"Give {flag(first)} or {flag(second)}, not both.")


def _assembled(group: Any, given: Mapping[str, object]) -> Any:
    parts = {f.name: _assembled(f.type, given) for f in fields(group) if is_dataclass(f.type)}
    return group(**{f.name: given[f.name] for f in fields(group) if f.name in given} | parts)


def checked(options: Mapping[str, Field[Any]], values: Mapping[str, object]) -> dict[str, Any]:
    """Each value in its option's type, without those that say nothing."""
    typed = {name: _typed(options[name], v) for name, v in values.items() if v is not None}
    return {name: value for name, value in typed.items() if value is not None}


def _typed(option: Field[Any], value: object) -> object:
    rules = option.metadata
    if isinstance(value, bool) and (option.default is False or "const" in rules):
        return rules.get("const", True) if value else None
    if option.default is False:
        raise UserError(f"{flag(option.name)} is true or false, not {quoted(value)}.")
    items = [str(item) for item in (value if isinstance(value, list | tuple) else [value])]
    if isinstance(rules.get("nargs"), int) and len(items) != rules["nargs"]:
        raise UserError(f"{flag(option.name)} takes {rules['nargs']} values.")
    if isinstance(rules.get("nargs"), int) or rules.get("action") == "append":
        return tuple(_item(option, item) for item in items)
    if len(items) != 1 and "," not in (rules["metavar"] or ""):
        raise UserError(f"{option.name} takes one value, not a list.")
    return _item(option, ",".join(items))


def _item(option: Field[Any], text: str) -> object:
    name, kind = flag(option.name), option.metadata.get("type", str)
    if not text:
        raise UserError(f"{name} is empty. Is a variable unset?")
    try:
        item = kind(text)
    except ValueError:
        raise UserError(f"{name} has the invalid {kind.__name__} value {quoted(text)}.") from None
    if item not in (choices := option.metadata.get("choices", [item])):
        raise UserError(f"{name} has the invalid choice {quoted(text)}. Use: {listed(choices)}.")
    if kind is float and not math.isfinite(item):
        raise UserError(f"{name} must be a number, not {item}.")
    low, high = option.metadata.get("between", (None, None))
    if low is not None and (item < low or (high is not None and item > high)):
        allowed = f"at least {low}" if high is None else f"between {low} and {high}"
        raise UserError(f"{name} must be {allowed}, not {item}.")
    return item
