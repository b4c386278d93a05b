"""`python -m paraspark`, the same as the `paraspark` command."""

from paraspark.cli.main import main

main()
