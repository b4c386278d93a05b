"""What every job does around its work: find the input, guard the output, and publish."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

from paraspark import __version__
from paraspark.errors import UserError
from paraspark.options.files import OutputOptions
from paraspark.options.jobs import Job, TableJob
from paraspark.options.values import values_of
from paraspark.pipelines.workspace import Workspace
from paraspark.progress import Progress, log
from paraspark.runs.datasets import with_input
from paraspark.runs.fingerprint import Fingerprint, needed_paths
from paraspark.runs.inputs import Inputs
from paraspark.runs.publishing import Outcome, publish
from paraspark.runtime.output import OutputFolder
from paraspark.runtime.probing import require_shared
from paraspark.runtime.session import job_session
from paraspark.runtime.storage import Storage, shown
from paraspark.store.folder import holds
from paraspark.tables.catalog import catalog_source, names_a_table
from paraspark.tables.sources import Source, find_source
from paraspark.tables.writer import Writer


@dataclass(frozen=True)
class Run:
    """What a job works with. What it puts in `writer.folder` is published."""

    inputs: Inputs
    work: Workspace
    writer: Writer
    storage: Storage


def execute(
    job: Job,
    body: Callable[[Job, Run], Outcome],
    *,
    resolved: Mapping[str, Any],
    against: str | None = None,
    store: str | None = None,
) -> None:
    """`resolved` has what the job's defaults come to in this release, such as its model. `against`
    is a second source, and `store` is mine's."""
    progress = Progress()
    with ExitStack() as stack:
        with progress.stage("start", f"paraspark {__version__}, {job.name}"):
            job = _with_output(with_input(job))
            catalog = any(map(names_a_table, (job.source.input, against)))
            spark = stack.enter_context(job_session(job.name, catalog=catalog))
            storage = Storage(spark)
            storage.omit_checksum_files()
            sources = _sources(job, against, spark, storage)
            output = OutputFolder(storage, str(job.target.output))
        files = [file for source in sources for file in source.files]
        held = [*(s.path for s in sources), *(f.path for f in files), *needed_paths(job, storage)]
        output.refuse_to_hold(
            held + [storage.qualify(path) for path in (job.work.cache, store) if path]
        )
        if store and output.path.startswith(f"{storage.qualify(store)}/"):
            raise UserError(f"--output {shown(output.path)} is inside the store. Put it beside it.")
        fingerprint = Fingerprint.of(job, sources, resolved, storage)
        is_done = partial(_is_done, output, job.target, fingerprint, partial(holds, storage, store))
        if not is_done():
            stack.enter_context(output.writing())
            if not is_done():  # Another run may have finished.
                heading = {"job": job.name, "source": sources[0].name, "settings": values_of(job)}
                heading |= {"resolved": dict(resolved), "fingerprint": str(fingerprint)}
                run = _start(job, sources, output, spark, progress)
                outcome = body(job, run)
                return publish(outcome, heading | run.inputs.readings, progress, output, storage)
        log.info("%s is finished already. Nothing to do.", shown(output.path))


def _with_output(job: Job) -> Job:
    stamp = datetime.now().astimezone().strftime("%Y%m%d-%H%M%S")
    output = job.target.output or f"output/{job.name}-{stamp}"
    return replace(job, target=replace(job.target, output=output))


def _sources(
    job: TableJob, against: str | None, spark: SparkSession, storage: Storage
) -> list[Source]:
    def find(given: str, *, overrules: bool) -> Source:
        if names_a_table(given) and not Path(given).exists():
            return catalog_source(spark, storage, given)
        return find_source(storage, given, job.source.input_format, overrules=overrules)

    source = find(str(job.source.input), overrules=True)
    if job.source.dataset:
        source = replace(source, name=f"--dataset {job.source.dataset}")
    return [source, find(against, overrules=False)] if against else [source]


def _is_done(
    output: OutputFolder,
    options: OutputOptions,
    fingerprint: Fingerprint,
    is_stored: Callable[[Any], bool],
) -> bool:
    earlier = output.finished_run()
    if (
        earlier
        and options.skip_finished
        and fingerprint.matches(earlier)
        and is_stored(earlier.get("store"))
    ):
        return True
    if earlier and not options.overwrite:
        differing = ", from other input or settings" if options.skip_finished else ""
        raise UserError(
            f"{shown(output.path)} holds a finished run{differing}. "
            "Replace it with --overwrite, or name another --output."
        )
    return False


def _start(
    job: TableJob,
    sources: list[Source],
    output: OutputFolder,
    spark: SparkSession,
    progress: Progress,
) -> Run:
    storage = Storage(spark)
    storage.make_folder(output.scratch)
    work = Workspace.open(spark, progress, cache=job.work.cache, scratch=output.scratch)
    require_shared(spark, [output.scratch])
    writer = Writer(storage, output.draft, output.scratch, job.target.output_format, progress.warn)
    against = sources[1] if len(sources) > 1 else None
    return Run(Inputs(sources[0], against, job.source, writer, work), work, writer, storage)
