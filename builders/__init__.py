"""The recipes that made the built-in models and their word lists."""
