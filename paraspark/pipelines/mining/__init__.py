"""The parts of `mine`. Every row has a `number`, and a distinct text is a `node`."""
