"""What a translator is."""

from collections.abc import Sequence
from typing import Protocol


class Translator(Protocol):
    """Made on the driver, and used on executors."""

    @property
    def key(self) -> str:
        """The same only for translators that give the same translations."""

    @property
    def chunk(self) -> int:
        """How many texts to translate before storing them."""

    def problem(self) -> str | None:
        """Why it can't work from this machine, with the fix."""

    def translate(
        self, texts: Sequence[str], source: str, target: str, *, tasks: int
    ) -> list[str | None]:
        """None for a text that fails. `tasks` is how many others translate at the same time."""
