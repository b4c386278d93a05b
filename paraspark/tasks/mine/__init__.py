"""`mine`. Every row has a `number`, and a `rank`: of two that match, the one with the lower rank,
or else the lower number, is the stronger and is kept. A distinct text is a `node`, which is its
strongest row's number. The driver works on those numbers, and the texts stay in the engine."""
