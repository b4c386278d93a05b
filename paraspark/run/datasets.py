"""The data sets that `--dataset` knows: where they are, and how they are laid out."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from paraspark.core.digests import digest_of_file
from paraspark.core.errors import UserError
from paraspark.core.machine import home
from paraspark.core.options import values_of, with_values
from paraspark.core.progress import note
from paraspark.tasks.options import Job

GITHUB = "https://raw.githubusercontent.com"
SAMPLES = Path(__file__).parent.parent / "samples"


@dataclass(frozen=True)
class Dataset:
    """`file` is under `$PARASPARK_DATA`; `origin` is repository/commit/file at its makers'."""

    file: str
    origin: str
    sha256: str
    settings: dict[str, Any] = field(default_factory=dict)


def _benchmark(file: str, commit: str, sha256: str, **settings: Any) -> Dataset:
    name = "Arabic paraphrasing benchmark-Marwah-Alian.csv"
    origin = f"marwah2001/Arabic-Paraphrasing-Benchmark/{commit}/{name}"
    return Dataset(f"arabic-benchmark/{file}", origin, sha256, settings | {"scale": (0.0, 4.0)})


def _parmex(file: str, sha256: str) -> Dataset:
    origin = f"GIL-UNAM/PARMEX_2022/bef49735ec13b90db65bf9a79356811740c854cf/{file}"
    return Dataset(f"parmex/{file}", origin, sha256)


PUBLIC = {
    "arabic-benchmark": _benchmark(
        "benchmark.csv",
        "2867026880864fa13f048c3498c0066c61d99a36",
        "15adcfe9541b30204914d180056900736f27209c564f509d6f3367cc90243c6f",
        rating="44_experts",
    ),
    "arabic-benchmark-first-revision": _benchmark(
        "benchmark-first-revision.csv",
        "b5a7bec97cf4f0a0a3ec548d0b320e7258043bdf",
        "f3cc57091a5c1c3e6ccedbbefae126e1dbec90cd2e8bcff7e9ba1765a81ff9d0",
        rating="5_experts",
        encoding="windows-1256",
    ),
    "parmex-train": _parmex(
        "new_parmex_train.csv", "65d464006a1e6127379dccd4a991dfdc10795976fbe2a6392c9a92380b590565"
    ),
    "parmex-val": _parmex(
        "new_parmex_val.csv", "7c01c7a23cc61815dccb0e9c987e5efac3654f175e4cf9670351beff2edbf553"
    ),
    "parmex-test": _parmex(
        "new_parmex_test.csv", "b33df42a6be986a847062c94f50fa68ac35b876d6692e7ce524ad00910b4af31"
    ),
}


def with_input(job: Job) -> Job:
    """With its `input` set: as given, a data set's file, or the job's bundled sample."""
    if job.source.input:
        return job
    if job.source.dataset in (None, "sample"):
        note("Running on the bundled sample (model-labelled). Name your own data with --input.")
        files = {"input": f"file:{SAMPLES / job.sample}"}
        if job.second_sample and not job.second_input:
            files["against"] = f"file:{SAMPLES / job.second_sample}"
        return with_values(job, {"dataset": "sample", **files})
    dataset, given = PUBLIC[str(job.source.dataset)], values_of(job)
    layout = {k: v for k, v in dataset.settings.items() if given.get(k) is None}
    if given.get("no_labels"):
        layout = {k: v for k, v in layout.items() if k == "encoding"}
    return with_values(job, layout | {"input": f"file:{locate(dataset)}"})


def locate(dataset: Dataset, *, server: str = GITHUB) -> Path:
    if folder := os.environ.get("PARASPARK_DATA"):
        path = Path(folder, dataset.file).resolve()
        if not path.is_file():
            raise UserError(f"PARASPARK_DATA has no {path}. Add it, or unset that to download it.")
        return path
    path = home("data").resolve() / dataset.file
    if not path.is_file() or digest_of_file(path) != dataset.sha256:
        _download(f"{server}/{quote(dataset.origin)}", dataset, path)
    return path


def _download(url: str, dataset: Dataset, path: Path) -> None:
    import pooch  # Slow to import.

    note(f"Downloading {url}")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{dataset.sha256}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        reason = "it is not the file expected" if "SHA256" in str(error) else type(error).__name__
        raise UserError(
            f"{url} could not be downloaded ({reason}). Save it as {dataset.file} in a folder, "
            "and point PARASPARK_DATA at that folder."
        ) from None
