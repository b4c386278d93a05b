"""The model that training starts from, and the folder of the one that it ends with."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from paraspark import __version__
from paraspark.core.errors import UserError
from paraspark.core.progress import Progress
from paraspark.core.storage import Storage
from paraspark.model.encoder.files import choose_encoder
from paraspark.model.folder import (
    BUILT_IN,
    CHECKSUMS,
    NEWEST_FORMAT,
    SMALL,
    WEIGHTS,
    ModelFolder,
    write_description,
)
from paraspark.model.format4.blends import NAMED, UNDIRECTED
from paraspark.model.format4.scorer import NetworkScorer, network_changes, networks_at, open_model
from paraspark.model.network.files import NetworkFiles, prepare_network
from paraspark.model.network.runtime import GRAPH
from paraspark.model.opening import located
from paraspark.model.options import (
    BALANCED,
    DEFAULT_ENCODER,
    DEFAULT_MODEL,
    NO_START,
    ModelOptions,
)
from paraspark.tasks.train.correction import Fit
from paraspark.tasks.train.options import TrainingOptions
from paraspark.tasks.train.thresholds import Array


@dataclass(frozen=True)
class Start:
    """`scorer` gives the network's summaries too. `changes` are the files of that network. The new
    model is compared with the `baseline`, which is the scorer unless that knows nothing."""

    scorer: NetworkScorer
    changes: Sequence[Path]
    baseline: NetworkScorer | None

    @property
    def is_adapting(self) -> bool:
        return self.baseline is self.scorer

    def corrected(self, fit: Fit, training: Mapping[str, Any], *, one_cut: bool) -> NetworkScorer:
        """Before it deletes, it must be as sure as its start had to be, unless it has `one_cut`."""
        old = self.scorer.description
        blends, doubt = dict(old["blends"]), dict(old.get("doubt", {}))
        cuts = {"same": fit.threshold, "delete": fit.threshold}
        if one_cut:
            blends["delete"], doubt["delete"] = blends["same"], doubt.get("same")
        else:
            cuts["delete"] = max(fit.threshold, old["thresholds"]["delete"])
        description = {
            **old,
            "paraspark": __version__,
            "recipe": "train",
            "blends": blends,
            "doubt": doubt,
            "thresholds": cuts,
            "effort": self.scorer.effort,
            "mask": self.scorer.mask,
            "ignored_rules": sorted({*old.get("ignored_rules", ()), *fit.ignored}),
            "training": {
                **training,
                **({"started_from": self.scorer.name} if self.is_adapting else {}),
            },
            "correction": (fit.weights + old.get("correction", 0)).tolist(),
        }
        return replace(self.scorer, name="", description=description, cut=fit.threshold)

    def save(self, trained: NetworkScorer, folder: Path) -> None:
        """With the network's files, so that it depends on no other model."""
        np.savez(folder / WEIGHTS)
        for file in self.changes:
            shutil.copyfile(file, folder / file.name)
        write_description(trained.description, folder)


def weights_of(scorer: NetworkScorer, blend: str) -> Array:
    """Its log-odds, as a weight for each of the `features` and a bias."""
    description, own = scorer.description, scorer.description["blends"][blend]
    weights = np.zeros(NAMED + description["summary_width"] + 1)
    weights[: len(UNDIRECTED)], weights[-1] = [own.get(name, 0) for name in UNDIRECTED], own["bias"]
    return weights + description.get("correction", 0)


@contextmanager
def opened_start(asked: TrainingOptions, progress: Progress, storage: Storage) -> Iterator[Start]:
    named, embedding = None if asked.start_from == NO_START else asked.start_from, asked.embedding
    with located(name := named or DEFAULT_MODEL, storage) as path:
        folder = ModelFolder.read(path, name)
        if folder.description["format_version"] != NEWEST_FORMAT:
            raise UserError(
                f"{name} is a model of an earlier format, which can be used but not adapted. Leave "
                "out --start-from, and train on all of your labels."
            )
        is_usual = (
            embedding.encoder in (None, DEFAULT_ENCODER, DEFAULT_ENCODER.partition("/")[2])
            and (embedding.precision != "float32" or embedding.device != "cpu")
            and not asked.judge
        )
        if not (named or is_usual):
            if not asked.start_from:
                progress.warn(
                    f"Starting from nothing, which needs more labels: {DEFAULT_MODEL} goes with "
                    "its own encoder, precision and network."
                )
            yield _from_other_parts(folder, asked, progress)
            return
        options = ModelOptions(effort=asked.effort, reading=asked.reading, embedding=embedding)
        scorer = open_model(folder, options, progress)
        assert scorer.network
        scorer = _summarising(
            scorer, large := replace(scorer.network, graph=GRAPH, summarising=False)
        )
        if asked.judge and large != prepare_network(asked.judge, models=embedding.models):
            raise UserError(
                f"--judge {asked.judge} conflicts with {name}, which has another network."
            )
        if name not in BUILT_IN:
            progress.warn(
                f"If {name} has seen any of these pairs, the figures of this run are too high. "
                "Then leave out --start-from, and train on all of your labels."
            )
        start = _blank(scorer) if asked.start_from == NO_START else scorer
        yield Start(start, network_changes(folder), scorer)


def _from_other_parts(default: ModelFolder, asked: TrainingOptions, progress: Progress) -> Start:
    encoder, models = choose_encoder(asked.embedding, progress), asked.embedding.models
    changes = [] if asked.judge else network_changes(default)
    base = {"name": asked.judge} if asked.judge else default.description["network"]
    with progress.stage("prepare network"):
        network = prepare_network(**base, changes=changes, models=models)
    parts = {"network": {"name": network.name, "revision": network.revision}}
    description = {**default.description, **parts, "encoder": encoder.describe()}
    description["blends"] = {n: b for n, b in description["blends"].items() if n != "request"}
    if asked.judge:
        description["both_ways"] = True
        del description[CHECKSUMS[SMALL]]
    scorer = NetworkScorer(
        encoder=encoder,
        effort=asked.effort or BALANCED,
        mask=asked.reading.mask,
        description=description,
        blend="same",
        cut=0.5,
        converted=encoder.converted(),
    )
    return Start(_blank(_summarising(scorer, network)), changes, None)


def _blank(scorer: NetworkScorer) -> NetworkScorer:
    """Its correction cancels its blend, which still says when to ask the large network."""
    correction = (-weights_of(scorer, "same")).tolist()
    return replace(scorer, description={**scorer.description, "correction": correction})


def _summarising(scorer: NetworkScorer, large: NetworkFiles) -> NetworkScorer:
    description = {**scorer.description, "summary_width": large.describe()["width"]}
    return replace(
        scorer, description=description, **networks_at(scorer.effort, large, description)
    )
