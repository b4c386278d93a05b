"""match: the entry of a list that each question asks for."""
