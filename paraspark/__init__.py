"""paraspark: Spark jobs that decide which texts say the same thing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from paraspark.errors import UserError

if TYPE_CHECKING:
    from paraspark.api import Mined, mine, score

__version__ = "0.1.0"
__all__ = ["Mined", "UserError", "__version__", "mine", "score"]


def __getattr__(name: str) -> Any:
    """Executors and `--help` import this package too, and have no use for the driver's code."""
    if name in __all__:
        return getattr(import_module("paraspark.api"), name)
    raise AttributeError(f"module 'paraspark' has no attribute {name!r}")
