"""Reads records from NLM's XML and from JSON Lines."""

from litsift.pipeline.readers.files import expand, read
from litsift.pipeline.readers.jsonl import to_json

__all__ = ["expand", "read", "to_json"]
