"""Reads records from NLM's XML and JSON Lines, and articles from BioC and JATS."""

from litsift.pipeline.readers.files import expand, read, read_any
from litsift.pipeline.readers.jsonl import to_json

__all__ = ["expand", "read", "read_any", "to_json"]
