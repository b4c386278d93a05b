"""What a run tells its user while it works."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

log = logging.getLogger("paraspark")


@dataclass
class Progress:
    """Announces stages and warnings, and remembers them for `run.json` and the report."""

    announces: bool = True
    seconds: dict[str, float] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    @contextmanager
    def stage(self, name: str, detail: str = "") -> Iterator[None]:
        start = time.monotonic()
        if self.announces:
            log.info("[%4.0f s] %s%s", start - self.started, name, f": {detail}" if detail else "")
        yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.monotonic() - start, 2)

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        log.warning("Warning: %s", message)


def note(message: str) -> None:
    """A line under the current stage."""
    log.info("         %s", message)
