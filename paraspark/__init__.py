"""paraspark: Spark jobs that decide which texts say the same thing."""

from paraspark.errors import UserError

__version__ = "0.1.0"
__all__ = ["UserError", "__version__"]
