"""Tokens, sentences and the vocabulary."""
