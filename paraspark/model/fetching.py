"""Puts all that a model needs from the hub into one folder."""

from dataclasses import replace
from pathlib import Path

from paraspark.errors import UserError
from paraspark.fetched import Fetched
from paraspark.model.encoder.choice import choose_encoder
from paraspark.model.network.files import prepare_network
from paraspark.model.opening import open_scorer
from paraspark.options.jobs import FetchCommand
from paraspark.options.models import STARTING_MODEL, EncoderOptions
from paraspark.progress import Progress


def fetch(folder: str, asked: FetchCommand, progress: Progress) -> Path:
    if not folder or ":/" in folder:
        raise UserError(f'fetch needs a folder on this machine, and "{folder}" is none.')
    fetched, scoring = Fetched(Path(folder).expanduser().resolve()), asked.scoring
    # Without --model, the options about an encoder add one, for the jobs that choose their own.
    other = scoring.embedding != EncoderOptions() and not (scoring.model or scoring.no_classifier)
    encoders = [choose_encoder(scoring.embedding, progress)] if other else []
    wanted = [scoring]
    if not (scoring.model or scoring.no_classifier):
        usual = replace(scoring, embedding=EncoderOptions())
        wanted = [usual, replace(usual, model=STARTING_MODEL)]
    scorers = [open_scorer(options, progress) for options in wanted]
    networks = [scorer.network for scorer in scorers if scorer.network]
    networks += [prepare_network(asked.judge)] if asked.judge else []
    try:
        with progress.stage("copy", str(fetched.folder)):
            fetched.folder.mkdir(parents=True, exist_ok=True)
            for encoder in (scorers[0].encoder, *encoders):
                fetched.add("encoder", encoder.name, encoder.revision, encoder.parts())
            for network in networks:
                fetched.add("judge", network.name, network.revision, {network.key: network.folder})
    except OSError as error:
        raise UserError(f"{fetched.folder} can't be filled: {error.strerror or error}.") from None
    return fetched.folder
