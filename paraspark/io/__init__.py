"""Users' tables: a module for each format, the one reader and the one writer."""
