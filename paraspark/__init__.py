"""paraspark: Spark jobs that decide which texts say the same thing."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from paraspark.core.errors import UserError

if TYPE_CHECKING:
    from paraspark.api import (
        Comparison,
        Mined,
        Trained,
        compare,
        embed,
        mine,
        register,
        score,
        train,
    )

# Both libraries report on their use unless told so before they load. Every process that works for
# paraspark comes through here first, a Spark worker too.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Mined",
    "Trained",
    "UserError",
    "__version__",
    "compare",
    "embed",
    "mine",
    "register",
    "score",
    "train",
]


def __getattr__(name: str) -> Any:
    """Executors and `--help` import this package too, and have no use for the driver's code."""
    if name in __all__:
        return getattr(import_module("paraspark.api"), name)
    if name == "ml":
        return import_module("paraspark.ml")
    raise AttributeError(f"module 'paraspark' has no attribute {name!r}")
