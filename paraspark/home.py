"""The driver's folder for downloads and converted encoders. All of it can be made again."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from paraspark.errors import UserError


def home(subfolder: str) -> Path:
    folder = Path(os.environ.get("PARASPARK_HOME") or user_cache_path("paraspark")) / subfolder
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"{folder} can't be made ({error.strerror}). Point PARASPARK_HOME at a writable folder."
        ) from None
    return folder
