"""The judge: an entailment model that reads both texts of a pair together."""
