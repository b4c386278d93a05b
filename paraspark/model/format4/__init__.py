"""Format 4, which is builtin-3's: cleaning, the cosine, one network, and rules that say no."""
