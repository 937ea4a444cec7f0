"""Explaining a text."""
