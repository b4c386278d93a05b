"""What every job does around its work: choose an engine, find the input, guard the output, and
publish."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from pkgutil import resolve_name
from typing import Any

from paraspark import __version__
from paraspark.core.errors import UserError
from paraspark.core.machine import clear_abandoned_folders
from paraspark.core.options import values_of
from paraspark.core.progress import Progress, log
from paraspark.core.spark_home import use_spark_home
from paraspark.core.storage import Storage, is_remote, shown
from paraspark.engine import local
from paraspark.engine.base import Engine, TooLargeError
from paraspark.io.inputs import Input
from paraspark.io.options import OutputOptions
from paraspark.io.sources import Source, find_source, names_a_table
from paraspark.io.writer import Writer
from paraspark.run.datasets import with_input
from paraspark.run.fingerprint import Fingerprint, model_paths
from paraspark.run.output import OutputFolder
from paraspark.run.publishing import publish
from paraspark.tasks.job import Run
from paraspark.tasks.mine.options import ForgetJob
from paraspark.tasks.mine.store import Store, holds, scratch_in
from paraspark.tasks.options import Job, TableJob

# With one of these the user has set Spark up, and a plain path may not be on this disk.
SPARK_VARIABLES = (
    "HADOOP_CONF_DIR",
    "YARN_CONF_DIR",
    "PYSPARK_SUBMIT_ARGS",
    "PYSPARK_GATEWAY_PORT",
)


def execute(job: TableJob, *, on_spark: bool) -> None:
    if job.engine == "local" and (on_spark or job.needs_spark):
        when = "" if job.needs_spark else " when spark-submit starts it"
        raise UserError(f"{job.name} always runs on Spark{when}, so it takes no --engine local.")
    progress = Progress()
    job = _with_output(with_input(job))
    _on_an_engine(
        partial(_attempt, job, progress),
        job.engine,
        on_spark or job.needs_spark,
        _paths(job),
        progress,
    )


def execute_forget(job: ForgetJob, *, on_spark: bool) -> None:
    from paraspark.tasks.mine.forget import forget

    def attempt(*, on_spark: bool) -> None:
        with ExitStack() as stack:
            spark, storage = None, Storage()
            if on_spark or any(map(is_remote, paths)):
                spark, storage = stack.enter_context(_on_spark(job.name, catalog=False))
            # What Spark keeps on the way has the texts too, so it lies where the store tidies up.
            scratch = scratch_in(storage, str(job.store))
            engine = _engine(
                spark if on_spark else None, storage, progress, job.cache, scratch, not job.engine
            )
            with Store(engine, str(job.store)).writing() as store:
                print("\n".join(forget(job, engine, store)), flush=True)

    progress, paths = Progress(), [job.store, job.ids, job.cache, job.model]
    _on_an_engine(attempt, job.engine, on_spark, paths, progress)


def _on_an_engine(
    attempt: Callable[..., None],
    named: str | None,
    needs_spark: bool,
    paths: Iterable[str | None],
    progress: Progress,
) -> None:
    if named == "local":
        return attempt(on_spark=False)
    if not (needs_spark or named):
        reason = "it has been set up, or must open a path that is not on this disk"
        if not needs_hadoop(paths):
            try:
                return attempt(on_spark=False)
            except TooLargeError as error:
                reason, progress.warnings = f"the input is past {error}", []
        log.info(
            "Handing over to Spark: %s. --engine local keeps the work in this process.", reason
        )
    attempt(on_spark=True)


def _engine(
    spark: Any,
    storage: Storage,
    progress: Progress,
    cache: str | None,
    scratch: str,
    is_limited: bool,
) -> Engine:
    if spark:
        from paraspark.engine.spark.engine import SparkEngine

        return SparkEngine(spark, progress, cache, scratch)
    clear_abandoned_folders()
    return local.LocalEngine(storage, progress, cache, limited=is_limited)


def needs_hadoop(paths: Iterable[str | None]) -> bool:
    is_set_up = any(map(os.environ.get, SPARK_VARIABLES))
    return is_set_up or any(is_remote(path) or names_a_table(path) for path in paths)


@contextmanager
def opened_storage(job: str, *, hadoop: bool, connect: bool = False) -> Iterator[Storage]:
    """With `hadoop`, that of the active Spark session, or of one for the while."""
    if not hadoop:
        yield Storage()
        return
    use_spark_home()
    from paraspark.engine.spark.hadoop import storage_of
    from paraspark.engine.spark.session import job_session

    with job_session(job, connect=connect) as spark:
        yield storage_of(spark)


def _paths(job: TableJob) -> list[str | None]:
    own = job.source.input, job.second_input, job.target.output, job.work.cache, job.store
    return [*own, *model_paths(job)]


def _attempt(job: TableJob, progress: Progress, *, on_spark: bool) -> None:
    inputs = [given for given in (job.source.input, job.second_input) if given]
    has_table = any(map(names_a_table, inputs))
    if has_table and not on_spark:
        raise UserError("Only Spark reads a table of its catalog. Leave out --engine local.")
    with ExitStack() as stack:
        with progress.stage("start", f"paraspark {__version__}, {job.name}"):
            spark: Any = None
            storage = Storage()
            if on_spark or any(map(is_remote, _paths(job))):
                spark, storage = stack.enter_context(_on_spark(job.name, catalog=has_table))
            main = resolve_name(job.main)
            sources = _sources(job, inputs, spark, storage)
            output = OutputFolder(storage, str(job.target.output))
        files = [file for source in sources for file in source.files]
        is_limited = not (on_spark or job.engine)
        if is_limited and sum(file.size for file in files) > local.MOST_BYTES:
            raise local.too_large()
        _refuse_overlap(
            job, output, [*(s.path for s in sources), *(f.path for f in files)], storage
        )

        fingerprint = Fingerprint.of(job, sources, storage)
        is_done = partial(
            _is_done, output, job.target, fingerprint, partial(holds, storage, job.store)
        )
        if not is_done():
            stack.enter_context(output.writing())
        if is_done():  # Another run may have finished meanwhile.
            return log.info("%s is finished already. Nothing to do.", shown(output.path))

        storage.make_folder(output.scratch)
        engine = _engine(
            spark if on_spark else None,
            storage,
            progress,
            job.work.cache,
            output.scratch,
            is_limited,
        )
        engine.require_shared(output.scratch)
        writer = Writer(engine, output.draft, output.scratch, job.target.output_format)
        first = Input(sources[0], job.source, writer, {})
        second = replace(first, source=sources[1], suffix="_against") if sources[1:] else None
        outcome = main(job, Run(engine, first, second, writer, output.path, output.finished_run()))
        heading = {"job": job.name, "source": sources[0].name, "settings": values_of(job)}
        heading |= {"resolved": job.resolved(), "fingerprint": str(fingerprint)}
        publish(outcome, heading | first.readings, engine, output, fingerprint.settings)


@contextmanager
def _on_spark(job: str, *, catalog: bool) -> Iterator[tuple[Any, Storage]]:
    use_spark_home()
    from paraspark.engine.spark.hadoop import HadoopStorage
    from paraspark.engine.spark.session import job_session

    with job_session(job, catalog=catalog) as spark:
        (storage := HadoopStorage(spark)).omit_checksum_files()
        yield spark, storage


def _refuse_overlap(job: TableJob, output: OutputFolder, read: list[str], storage: Storage) -> None:
    others = filter(None, (*model_paths(job), job.work.cache, job.store))
    output.refuse_to_hold([*read, *map(storage.qualify, others)])
    if job.store and output.path.startswith(f"{storage.qualify(job.store)}/"):
        raise UserError(f"--output {shown(output.path)} is inside the store. Put it beside it.")


def _with_output(job: Job) -> Job:
    stamp = datetime.now().astimezone().strftime("%Y%m%d-%H%M%S")
    output = job.target.output or f"output/{job.name}-{stamp}"
    return replace(job, target=replace(job.target, output=output))


def _sources(job: TableJob, inputs: Sequence[str], spark: Any, storage: Storage) -> list[Source]:
    def find(given: str, *, overrules: bool) -> Source:
        if not names_a_table(given):
            return find_source(storage, given, job.source.input_format, overrules=overrules)
        from paraspark.io.spark_sources import catalog_source

        return catalog_source(spark, storage, given)

    source = find(inputs[0], overrules=True)
    if job.source.dataset:
        source = replace(source, name=f"--dataset {job.source.dataset}")
    return [source, *(find(given, overrules=False) for given in inputs[1:])]


def _is_done(
    output: OutputFolder,
    options: OutputOptions,
    fingerprint: Fingerprint,
    is_stored: Callable[[Any], bool],
) -> bool:
    earlier = output.finished_run()
    if earlier and options.skip_finished and fingerprint.matches(earlier) and is_stored(earlier):
        return True
    if earlier and not options.overwrite:
        differing = ", from other input or settings" if options.skip_finished else ""
        raise UserError(
            f"{shown(output.path)} holds a finished run{differing}. "
            "Replace it with --overwrite, or name another --output."
        )
    return False
