"""What `--skip-finished` knows a run by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraspark.core.digests import digest_of_folder, digest_of_value
from paraspark.core.options import options_of, values_of
from paraspark.core.storage import Storage
from paraspark.io.sources import Source
from paraspark.model.folder import BUILT_IN
from paraspark.model.options import NO_START
from paraspark.tasks.options import TableJob

# These can change between two runs that give the same result.
INCIDENTAL = (
    "output",
    "overwrite",
    "skip_finished",
    "cache",
    "trust_pickle",
    "models",
    "engine",
    "night",
)
# These name a model, or its folder on the driver's disk.
LOCAL_MODELS = ("encoder", "judge", "spacy_model", "english_spacy_model")
# How a run of an earlier release said that it had done without the judge.
FELL_BACK = "Running at --effort fast"


@dataclass(frozen=True)
class Fingerprint:
    """`settings` has only those that were set, so that a release with a new option still knows
    the run. `resolved` has what defaults came to, so that a changed default is noticed."""

    job: str
    settings: Mapping[str, Any]
    contents: Sequence[str]
    resolved: Mapping[str, Any]

    @classmethod
    def of(cls, job: TableJob, sources: Sequence[Source], storage: Storage) -> "Fingerprint":
        values, options = values_of(job), options_of(job)
        files = [file for source in sources for file in source.files]
        for path in map(storage.qualify, model_paths(job)):
            entry = storage.entry(path)
            files += [entry] if entry and not entry.is_folder else storage.files(path)
        contents = [storage.fingerprint(file) for file in files]
        contents += [source.digest for source in sources if source.digest]
        folders = (Path(name) for name in map(values.get, LOCAL_MODELS) if name)
        contents += [digest_of_folder(folder) for folder in folders if folder.is_dir()]
        chosen = {
            k: v for k, v in values.items() if v != options[k].default and k not in INCIDENTAL
        }
        return cls(job.name, chosen, contents, job.resolved())

    def __str__(self) -> str:
        return digest_of_value([self.job, {**self.settings, **self.resolved}, self.contents])

    def matches(self, record: Mapping[str, Any]) -> bool:
        """A run that had to do without the judge is never the one that is asked for."""
        fell_back = any(warning.startswith(FELL_BACK) for warning in record.get("warnings", ()))
        return record.get("fingerprint") == str(self) and not fell_back


def model_paths(job: TableJob) -> list[str]:
    """Files and folders, besides the input, that the result depends on."""
    values = values_of(job)
    named = values.get("model"), None if (start := values.get("start_from")) == NO_START else start
    model = [name for name in named if name and name not in BUILT_IN]
    return [*values.get("vectors", ()), *model, *filter(None, [values.get("keep")])]
