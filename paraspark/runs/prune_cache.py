"""Keep a cache from growing for ever."""

from paraspark.errors import UserError
from paraspark.options.jobs import PruneCacheJob
from paraspark.runtime.session import job_session
from paraspark.runtime.storage import Storage, shown
from paraspark.steps.cache import DAY_SECONDS, prune


def main(job: PruneCacheJob) -> None:
    if job.cache is None or job.unused_days is None:
        raise UserError("Say what to prune, as in --cache cache/ --unused-days 30.")
    with job_session(job.name) as spark:
        storage = Storage(spark)
        root = storage.qualify(job.cache)
        if storage.entry(root) is None:
            raise UserError(f"There is no cache at {shown(root)}.")
        count, size = prune(storage, root, unused_seconds=job.unused_days * DAY_SECONDS)
    print(f"Deleted {count:,} segment(s), {size / 1e6:,.1f} MB, from {shown(root)}.")
