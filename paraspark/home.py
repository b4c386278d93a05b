"""The driver's folder for downloads and converted encoders. All of it can be made again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def home(subfolder: str) -> Path:
    folder = Path(os.environ.get("PARASPARK_HOME") or user_cache_path("paraspark")) / subfolder
    folder.mkdir(parents=True, exist_ok=True)
    return folder
