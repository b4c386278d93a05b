"""The folder that `paraspark fetch` fills, and that `--models` names. Jobs only read it."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock

from paraspark.core.errors import UserError, pasted
from paraspark.core.stopping import on_stop

FORMAT_VERSION = 1
INDEX = "paraspark-models.json"


@dataclass(frozen=True)
class Fetched:
    """A model's `role` is "encoder" or "judge". Its `parts` are folders under that role's."""

    folder: Path

    @classmethod
    def open(cls, given: str) -> "Fetched":
        fetched = cls(Path(given).expanduser().resolve())
        if not (fetched.folder / INDEX).is_file():
            raise UserError(
                f"--models {given} is no folder of this machine's that `paraspark fetch` has "
                "filled. Run that where the hub can be reached, and copy the folder here."
            )
        return fetched

    def revision(self, role: str, name: str, wanted: str | None) -> str:
        """The one that is `wanted`, or else the last that was fetched."""
        revisions = self._index()[role].get(name, [])
        if not revisions or wanted not in (None, *revisions):
            raise self._lacks(role, name)
        return wanted or revisions[-1]

    def part(self, role: str, name: str, part: str) -> Path:
        if not (path := self.folder / f"{role}s" / part).is_dir():
            raise self._lacks(role, name)
        return path

    def add(self, role: str, name: str, revision: str, parts: dict[str, Path]) -> None:
        """Each part is renamed into place once it is whole, and the index comes last."""
        with FileLock(self.folder / ".lock"):
            index = self._index()
            for part, source in parts.items():
                if not (target := self.folder / f"{role}s" / part).exists():
                    shutil.rmtree(draft := target.with_name(f".{part}"), ignore_errors=True)
                    with on_stop(partial(shutil.rmtree, draft)):
                        shutil.copytree(source, draft, copy_function=shutil.copyfile)
                    draft.rename(target)
            others = [each for each in index[role].get(name, []) if each != revision]
            index[role][name] = [*others, revision]
            (draft := self.folder / f".{INDEX}").write_text(json.dumps(index, indent=2) + "\n")
            draft.replace(self.folder / INDEX)

    def _index(self) -> dict[str, Any]:
        if not (path := self.folder / INDEX).exists():
            return {"format_version": FORMAT_VERSION, "encoder": {}, "judge": {}}
        try:
            is_newer = (index := json.loads(path.read_bytes()))["format_version"] > FORMAT_VERSION
        except (OSError, ValueError, KeyError, TypeError):
            raise UserError(f"{path} can't be read. Delete it, and fetch again.") from None
        if is_newer:
            raise UserError(f"{self.folder} was filled by a newer paraspark. Upgrade this one.")
        return index

    def _lacks(self, role: str, name: str) -> UserError:
        return UserError(
            f"--models {self.folder} lacks the {role} {name}, in the form that this run needs. "
            f"Run `paraspark fetch {pasted(str(self.folder))}` with this run's model options."
        )
