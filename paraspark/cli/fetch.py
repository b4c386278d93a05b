"""`paraspark fetch`: the models, for machines that have no network."""

from collections.abc import Sequence

from paraspark.cli.options import parse_with_operands
from paraspark.errors import pasted
from paraspark.options.jobs import FetchCommand
from paraspark.progress import Progress


def main(arguments: Sequence[str]) -> None:
    command, (folder,) = parse_with_operands(FetchCommand, arguments, ("DIR",))
    from paraspark.model.fetching import fetch  # Too slow to import for --help.

    filled = fetch(folder, command, Progress())
    print(f"Done. Jobs need no network with --models {pasted(str(filled))}")
