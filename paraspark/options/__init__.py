"""Options in small typed groups, each defined once for the command line, TOML and Python."""
