"""Puts all that a model needs from the hub into one folder."""

from dataclasses import replace
from pathlib import Path

from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.fetched import Fetched
from paraspark.model.network.files import prepare_network
from paraspark.model.opening import open_scorer
from paraspark.model.options import EncoderOptions, ModelOptions


def fetch(folder: str, scoring: ModelOptions, judge: str | None, progress: Progress) -> Path:
    if not folder or ":/" in folder:
        raise UserError(f'fetch needs a folder on this machine, and "{folder}" is none.')
    fetched = Fetched(Path(folder).expanduser().resolve())
    # Without --model, the options about an encoder add one, for the jobs that choose their own.
    other = scoring.embedding != EncoderOptions() and not (scoring.model or scoring.no_classifier)
    encoders = [choose_encoder(scoring.embedding, progress)] if other else []
    usual = replace(scoring, embedding=EncoderOptions()) if other else scoring
    scorer = open_scorer(usual, progress)
    networks = [scorer.network] if scorer.network else []
    networks += [prepare_network(judge)] if judge else []
    try:
        with progress.stage("copy", str(fetched.folder)):
            fetched.folder.mkdir(parents=True, exist_ok=True)
            for encoder in (scorer.encoder, *encoders):
                fetched.add("encoder", encoder.name, encoder.revision, encoder.parts())
            for network in networks:
                fetched.add(
                    "judge", network.name, network.revision, {network.folder.name: network.folder}
                )
    except OSError as error:
        raise UserError(f"{fetched.folder} can't be filled: {error.strerror or error}.") from None
    return fetched.folder
