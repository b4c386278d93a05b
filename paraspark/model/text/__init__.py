"""How models read a text. Stored models compute with this code, so its results never change."""
