"""What a translator is."""

from collections.abc import Sequence
from typing import Protocol

# The directions of the round trips, and a phrase to try each with.
DIRECTIONS = (("es", "en"), ("en", "es"), ("es", "fr"), ("fr", "es"))
PROBES = {"es": "Buenos días.", "en": "Good morning.", "fr": "Bonjour."}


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
