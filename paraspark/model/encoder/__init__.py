"""The encoder: a unit vector for each text."""
