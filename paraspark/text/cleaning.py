"""The cleaning that a text gets before it is encoded or translated. Cache keys name its version."""

from paraspark.frozen.v1.normalise import clean

CLEANING_VERSION = 1
__all__ = ["CLEANING_VERSION", "clean"]
