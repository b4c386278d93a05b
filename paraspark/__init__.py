"""paraspark: Spark jobs that decide which texts say the same thing."""

from typing import TYPE_CHECKING, Any

from paraspark.errors import UserError

if TYPE_CHECKING:
    from paraspark.api import score

__version__ = "0.1.0"
__all__ = ["UserError", "__version__", "score"]


def __getattr__(name: str) -> Any:
    """Executors and `--help` import this package too, and have no use for the driver's code."""
    if name == "score":
        from paraspark.api import score

        return score
    raise AttributeError(f"module 'paraspark' has no attribute {name!r}")
