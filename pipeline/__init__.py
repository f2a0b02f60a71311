"""Readers, text, entities, models, training and evaluation."""
