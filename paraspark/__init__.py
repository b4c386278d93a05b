"""paraspark: Spark jobs that decide which texts say the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from paraspark.errors import UserError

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
