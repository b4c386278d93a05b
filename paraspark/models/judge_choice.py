"""The judge that a run will use, if any."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paraspark.errors import UserError
from paraspark.judge.files import JudgeFiles, prepare_judge
from paraspark.progress import Progress

FELL_BACK = "Running at --effort fast"


def choose_judge(
    name: str,
    progress: Progress,
    *,
    revision: str | None = None,
    optional: bool,
    models: str | None,
) -> JudgeFiles | None:
    """An `optional` judge is one that the user did not ask for. The run can do without it."""
    try:
        with progress.stage("prepare judge"):
            return prepare_judge(name, revision=revision, models=models)
    except UserError as error:
        if not optional:
            raise UserError(f"{error} --effort fast needs no judge.") from None
        progress.warn(f"{FELL_BACK}, which is less accurate. {error}")
        return None


def judge_of_model(
    trained: Mapping[str, Any], progress: Progress, *, optional: bool, models: str | None
) -> JudgeFiles | None:
    name = trained["name"]
    if name.startswith("/") and not Path(name).is_dir():
        raise UserError(f"The model's judge was in {name}. Put it back, or use --effort fast.")
    judge = choose_judge(
        name, progress, revision=trained["revision"], optional=optional, models=models
    )
    if judge and judge.revision != trained["revision"]:
        raise UserError(f"The judge in {name} has changed since the model was trained with it.")
    return judge
