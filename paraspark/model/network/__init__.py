"""The networks that read both texts of a pair: builtin-3's, and the judge of older models."""
