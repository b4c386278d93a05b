"""Keep a cache from growing for ever."""

from paraspark.errors import UserError
from paraspark.runtime.session import job_session
from paraspark.runtime.storage import Storage, shown
from paraspark.settings import Settings
from paraspark.steps.cache import prune


def main(settings: Settings) -> None:
    if settings.cache is None or settings.unused_days is None:
        raise UserError("Say what to prune, as in --cache cache/ --unused-days 30.")
    with job_session(settings.job) as spark:
        storage = Storage(spark)
        root = storage.qualify(settings.cache)
        if storage.entry(root) is None:
            raise UserError(f"There is no cache at {shown(root)}.")
        count, size = prune(storage, root, unused_seconds=settings.unused_days * 86_400)
    print(f"Deleted {count:,} segment(s), {size / 1e6:,.1f} MB, from {shown(root)}.")
