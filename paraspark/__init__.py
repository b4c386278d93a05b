"""paraspark: Spark jobs that decide which texts say the same thing."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from paraspark.core.errors import UserError

if TYPE_CHECKING:
    from paraspark.api.labels import Trained, suggest, train
    from paraspark.api.mining import Mined, mine
    from paraspark.api.pairs import Comparison, compare, embed, register, score
    from paraspark.api.questions import Leaks, Topics, leaks, match, topics

# Both libraries report on their use unless told so before they load. Every process that works for
# paraspark comes through here first, a Spark worker too.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__version__ = "0.2.0"
__all__ = [
    "Comparison",
    "Leaks",
    "Mined",
    "Topics",
    "Trained",
    "UserError",
    "__version__",
    "compare",
    "embed",
    "leaks",
    "match",
    "mine",
    "register",
    "score",
    "suggest",
    "topics",
    "train",
]


def __getattr__(name: str) -> Any:
    """Executors and `--help` import this package too, and have no use for the driver's code."""
    for module in ("pairs", "mining", "questions", "labels") if name in __all__ else ():
        if found := getattr(import_module(f"paraspark.api.{module}"), name, None):
            return found
    if name == "ml":
        return import_module("paraspark.ml")
    raise AttributeError(f"module 'paraspark' has no attribute {name!r}")
