"""Puts all that a model needs from the hub into one folder."""

from dataclasses import replace
from pathlib import Path

from paraspark.errors import UserError
from paraspark.fetched import Fetched
from paraspark.judge.files import prepare_judge
from paraspark.models.encoder_choice import choose_encoder
from paraspark.models.opening import open_scorer
from paraspark.options.jobs import FetchCommand
from paraspark.options.models import DEFAULT_MODEL, EncoderOptions
from paraspark.progress import Progress


def fetch(folder: str, asked: FetchCommand, progress: Progress) -> Path:
    if not folder or ":/" in folder:
        raise UserError(f'fetch needs a folder on this machine, and "{folder}" is none.')
    fetched, scoring = Fetched(Path(folder).expanduser().resolve()), asked.scoring
    # Without --model, the options about an encoder add one, for the jobs that choose their own.
    other = scoring.embedding != EncoderOptions() and not (scoring.model or scoring.no_classifier)
    encoders = [choose_encoder(scoring.embedding, progress)] if other else []
    if not (scoring.model or scoring.no_classifier):  # Once named, it never does without its judge.
        scoring = replace(scoring, model=DEFAULT_MODEL, embedding=EncoderOptions())
    scorer = open_scorer(scoring, progress)
    judges = filter(None, [scorer.judge, prepare_judge(asked.judge) if asked.judge else None])
    try:
        with progress.stage("copy", str(fetched.folder)):
            fetched.folder.mkdir(parents=True, exist_ok=True)
            for encoder in (scorer.encoder, *encoders):
                fetched.add("encoder", encoder.name, encoder.revision, encoder.parts())
            for judge in judges:
                fetched.add("judge", judge.name, judge.revision, {judge.key: judge.folder})
    except OSError as error:
        raise UserError(f"{fetched.folder} can't be filled: {error.strerror or error}.") from None
    return fetched.folder
