"""Explaining a list of chat messages, as several inputs with one for each message."""
