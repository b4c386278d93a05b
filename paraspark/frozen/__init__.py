"""What stored models compute: cleaning, word lists, features and the arithmetic of a vote.

A released version is never edited, since that would change every model that users have trained
with it. A better feature goes into the next version. Nothing here imports the rest of paraspark.
"""
