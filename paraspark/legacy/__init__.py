"""What stored models of formats 1 to 3 compute, loaded only when such a model is opened.

`v1`, `v2` and `corrected_vote` are never edited, since that would change every model that users
have trained with them.
"""
