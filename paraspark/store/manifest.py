"""The one small file that says what a store holds. A new one is what changes the store."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from paraspark import __version__
from paraspark.errors import UserError
from paraspark.runtime.output import to_json

FORMAT_VERSION = 2  # In format 1, pairs have no `request_probability`.


@dataclass(frozen=True)
class Segment:
    """A folder that is never changed. Of its `representatives`, so many are `truncated`, and the
    `longest` has so many characters."""

    name: str
    rows: int
    representatives: int
    truncated: int
    longest: int


@dataclass(frozen=True)
class IndexFile:
    """Centres that were fitted when the store had so many `representatives`."""

    name: str
    representatives: int
    probes: int
    recall: float | None
    sample_pairs: int


@dataclass(frozen=True)
class Manifest:
    """`generation` counts the runs that changed the store, and is 0 before the first. Its rows
    have `numbers` below that count. `checksums` tell its model and encoder from any other."""

    generation: int = 0
    numbers: int = 0
    options: dict[str, Any] = field(default_factory=dict)
    checksums: dict[str, Any] = field(default_factory=dict)
    id_types: tuple[str, ...] = ()
    segments: tuple[Segment, ...] = ()
    index: IndexFile | None = None

    @property
    def rows(self) -> int:
        return sum(segment.rows for segment in self.segments)

    @property
    def representatives(self) -> int:
        return sum(segment.representatives for segment in self.segments)

    @property
    def files(self) -> list[str]:
        return [file.name for file in (*self.segments, self.index) if file]

    def to_json(self) -> str:
        return to_json({"format_version": FORMAT_VERSION, "paraspark": __version__} | asdict(self))

    @classmethod
    def from_json(cls, text: str, path: str) -> "Manifest":
        try:
            content = dict(json.loads(text))
            if (version := content.pop("format_version")) > FORMAT_VERSION:
                raise UserError(f"{path} has format {version}. Upgrade paraspark to use it.")
            del content["paraspark"]
            content["segments"] = tuple(Segment(**each) for each in content["segments"])
            content["index"] = content["index"] and IndexFile(**content["index"])
            content["id_types"] = tuple(content["id_types"])
            return cls(**content)
        except (ValueError, KeyError, TypeError):
            raise UserError(f"{path} is damaged. Restore the store from a copy.") from None
