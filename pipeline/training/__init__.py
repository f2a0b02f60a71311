"""Builds each part of a bundle from the public corpora."""
