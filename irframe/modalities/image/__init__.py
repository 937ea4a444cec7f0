"""Explaining an image."""
