"""On the driver: from a network's name to the folder that executors will load."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paraspark.core.digests import digest_of_file, digest_of_folder
from paraspark.core.errors import UserError
from paraspark.core.machine import home
from paraspark.model.fetched import Fetched
from paraspark.model.hub import MANIFEST, convert_once, download
from paraspark.model.network.runtime import GRAPH, SMALL_GRAPH, Network, load_network
from paraspark.model.options import DEFAULT_JUDGE

DEFAULT_REVISION = "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c"
CONVERSION_VERSION = 1
SMALL_PART = "-small"  # Of a folder's name.


@dataclass(frozen=True)
class NetworkFiles:
    """`revision` is the hub's commit, or the SHA-256 of a folder's content. If it is
    `summarising`, its verdicts have its summary of the pair after its logits, as a judge's do."""

    name: str
    revision: str
    folder: Path
    graph: str = GRAPH
    summarising: bool = False

    @property
    def key(self) -> str:
        """Of its verdicts. The large network's are the same, whatever small one is beside it."""
        name = self.folder.name
        name = re.sub(f"{SMALL_PART}[0-9a-f]+", "", name) if self.graph == GRAPH else name
        return f"{name}-summary" if self.summarising else name

    @property
    def small(self) -> "NetworkFiles":
        return replace(self, graph=SMALL_GRAPH)

    def load(self, find: Callable[[Path], Path] = Path) -> Network:
        return load_network(find(self.folder), self.graph, self.summarising)

    def describe(self) -> dict[str, Any]:
        """`width` is that of its summary of a pair."""
        width = json.loads((self.folder / MANIFEST).read_text())["width"]
        return {"name": self.name, "revision": self.revision, "width": width}


def prepare_network(
    name: str = DEFAULT_JUDGE,
    *,
    revision: str | None = None,
    changes: Sequence[Path] = (),
    models: str | None = None,
) -> NetworkFiles:
    """Download an entailment model and convert it with any `changes`, unless that has been done.
    With `models`, a network of the hub's comes from that folder alone."""
    source: Path | None = Path(name).expanduser().resolve()
    if source and source.is_dir():
        name, revision = str(source), digest_of_folder(source)
    elif models:
        revision = (fetched := Fetched.open(models)).revision("judge", name, revision)
        return NetworkFiles(name, revision, fetched.part("judge", name, _key(revision, changes)))
    elif revision or name == DEFAULT_JUDGE:
        source, revision = None, revision or DEFAULT_REVISION
    else:
        source = download(name, None, role="judge")
        revision = source.name
    folder = convert_once(
        name,
        lambda: source or download(name, revision, role="judge"),
        home("judges") / _key(revision, changes),
        *changes,
        converter="paraspark.model.network.conversion",
        kind="entailment model that paraspark can run",
        needs_torch=revision != DEFAULT_REVISION,
    )
    return NetworkFiles(name, revision, folder)


def prepare_as_trained(
    trained: Mapping[str, Any], models: str | None, changes: Sequence[Path] = ()
) -> NetworkFiles:
    """The network with the `name` and the `revision` that a model was trained with."""
    name, revision = trained["name"], trained["revision"]
    if name.startswith("/") and not Path(name).is_dir():
        raise UserError(f"The model's judge was in {name}. Put it back.")
    network = prepare_network(name, revision=revision, changes=changes, models=models)
    if network.revision != revision:
        raise UserError(f"The judge in {name} has changed since the model was trained with it.")
    return network


def _key(revision: str, changes: Sequence[Path]) -> str:
    parts = zip(("-", SMALL_PART), changes, strict=False)
    changed = "".join(mark + digest_of_file(file)[:16] for mark, file in parts)
    return f"{revision[:40]}{changed}-v{CONVERSION_VERSION}"
