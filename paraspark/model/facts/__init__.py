"""Amounts, dates, codes, links and signs. Stored models compute with this code, so its results
never change."""
