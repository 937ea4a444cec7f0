"""Explaining a row of a table."""
