"""The rules for a record's fields that hold in every format."""

import re
from collections.abc import Collection

from litsift.pipeline.readers.refusals import CORRECT, MAX_TEXT, Refusal
from litsift.schemas.records import Record, Retraction

_PMID = re.compile(r"\s*0*([1-9][0-9]{0,14})\s*")
_VERSION = re.compile(r"\s*0*([1-9][0-9]{0,3})\s*")
_YEAR = re.compile(r"(?<![0-9])[12][0-9]{3}(?![0-9])")


def invalid(field: str, value: object, expected: str) -> Refusal:
    return Refusal(f"has the {field} {value!r:.40} where {expected} belongs", CORRECT)


def parse_pmid(text: str) -> str:
    if match := _PMID.fullmatch(text):
        return match[1]
    raise invalid("PMID", text, "a positive number of at most 15 digits")


def parse_version(text: str) -> int:
    if match := _VERSION.fullmatch(text):
        return int(match[1])
    raise invalid("version", text, "a number from 1 to 9999")


def find_year(text: str) -> int | None:
    """The first year in a free-form date, such as "Winter 2016-2017"."""
    match = _YEAR.search(text)
    return int(match[0]) if match else None


def find_retraction(
    publication_types: Collection[str], links: Collection[str | None] = ()
) -> Retraction | None:
    """Either sign is enough: NLM often links a retraction before it changes the paper's type."""
    if "Retracted Publication" in publication_types or "RetractionIn" in links:
        return "retracted"
    if "Retraction of Publication" in publication_types or "Retraction Notice" in publication_types:
        return "notice"
    return "notice" if "RetractionOf" in links else None


def within_limit(record: Record) -> Record:
    if len(record.title) + len(record.abstract) > MAX_TEXT:
        cause = f"has text past the limit of {MAX_TEXT:,} characters in PMID {record.pmid}"
        raise Refusal(cause, CORRECT)
    return record
