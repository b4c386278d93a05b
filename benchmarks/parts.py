"""A benchmark whose parts are methods, chosen by name on the command line."""

import argparse
import tempfile
from itertools import count
from pathlib import Path
from typing import ClassVar


class Parts:
    """A part's docstring is its title."""

    NAMES: ClassVar[tuple[str, ...]]

    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self._folder, self._options, self._numbers = folder, options, count()

    @classmethod
    def parser(cls, description: str | None) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("parts", nargs="*", default=cls.NAMES, help=", ".join(cls.NAMES))
        return parser

    @classmethod
    def run(cls, options: argparse.Namespace) -> None:
        with tempfile.TemporaryDirectory() as folder:
            bench = cls(Path(folder), options)
            for part in [getattr(bench, name) for name in options.parts]:
                print(part.__doc__, flush=True)
                part()

    def _new(self, suffix: str = "") -> Path:
        return self._folder / f"{next(self._numbers)}{suffix}"


def extrapolated(seconds: float, *, start_up: float, share: float) -> float:
    """From a run on a `share` of the input. Its start-up is counted once."""
    return start_up + (seconds - start_up) / share
