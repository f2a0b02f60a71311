"""Records as JSON Lines, in both directions."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import fields
from datetime import date
from typing import Any, get_args

from litsift.pipeline.readers.fields import (
    find_retraction,
    find_year,
    invalid,
    parse_pmid,
    parse_version,
    within_limit,
)
from litsift.pipeline.readers.refusals import CONVERT, CORRECT, DISTRUST, MAX_LINE, MB, Refusal
from litsift.schemas.records import Deletion, Record, Retraction

_KEYS = tuple(field.name for field in fields(Record))
_BLANK = BOM_UTF8 + b" \t\r\n"
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # Python writes NaN for a missing value.
_TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_SURROGATE = re.compile("[\ud800-\udfff]")
# BioCreative III's form: "-Brain (-drug effects; +physiology)". A descriptor may have brackets of its own.
_MESH_MARKS = re.compile(r"^[+-]| \([+-][a-z][^()]*\)$")


def to_json(item: Record | Deletion) -> str:
    """One line, without its line break, that `read` turns back into `item`."""
    if isinstance(item, Deletion):
        return json.dumps({"pmid": item.pmid, "deleted": True, "version": item.version})
    row = {key: getattr(item, key) for key in _KEYS}
    if item.label is None:
        del row["label"]
    return json.dumps(row)


def read_jsonl(chunks: Iterator[bytes]) -> Iterator[Record | Deletion]:
    for number, line in _lines(chunks):
        try:
            yield _item(_row(line))
        except Refusal as refusal:
            raise Refusal(f"line {number:,} {refusal.cause}", refusal.advice) from None


def _lines(chunks: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    number, last = 1, b""
    for chunk in chunks:
        *lines, last = (last + chunk).splitlines(keepends=True)
        if not all(map(bytes.isspace, lines)):  # Gets through a flood of blank lines quickly.
            yield from ((n, line) for n, line in enumerate(lines, number) if line.strip(_BLANK))
        number += len(lines)
        if len(last) > MAX_LINE:
            raise Refusal(f"line {number:,} is longer than the limit of {MAX_LINE // MB} MB", CORRECT)
    if last.strip(_BLANK):
        yield number, last


def _row(line: bytes) -> dict[str, Any]:
    try:
        row = _DECODER.decode(line.decode("utf-8-sig").rstrip())
    except UnicodeDecodeError:
        raise Refusal("is not UTF-8", "Save the file as UTF-8.") from None
    except RecursionError:
        raise Refusal("is nested too deeply", DISTRUST) from None
    except ValueError as error:
        cause = re.sub(r":? line 1 (column \d+).*", r", \1", str(error))
        advice = "Each line must be one whole object. If the file was cut short, get it again."
        raise Refusal(f"is not valid JSON: {cause}", advice) from None
    if not isinstance(row, dict):
        raise Refusal("is not a JSON object", CORRECT)
    return {key.strip().lower(): value for key, value in row.items()}


def _item(row: dict[str, Any]) -> Record | Deletion:
    if row.get("pmid") is None:
        if "error" in row:
            raise Refusal(f"is a server's error reply: {row['error']!r:.200}", "Repeat the request.")
        raise Refusal('has no "pmid"', CORRECT if "title" in row or "abstract" in row else CONVERT)
    pmid = parse_pmid(_scalar(row, "pmid"))
    version = parse_version(text) if (text := _scalar(row, "version")) else None
    if _truth(row, "deleted"):
        return Deletion(pmid=pmid, version=version)
    if "title" not in row and "abstract" not in row:
        raise Refusal('has neither "title" nor "abstract"', CORRECT)
    publication_types = _strings(row, "publication_types")
    record = Record(
        pmid=pmid,
        version=version or 1,
        title=to_string("title", row.get("title")),
        abstract=to_string("abstract", row.get("abstract")),
        doi=to_string("doi", row.get("doi")).strip() or None,
        pmcid=to_string("pmcid", row.get("pmcid")).strip() or None,
        year=find_year(_scalar(row, "year")),
        entered=_entered(row),
        journal=to_string("journal", row.get("journal")).strip() or None,
        languages=_strings(row, "languages"),
        publication_types=publication_types,
        mesh=tuple(_MESH_MARKS.sub("", name) for name in _strings(row, "mesh")),
        retraction=_retraction(row) if "retraction" in row else find_retraction(publication_types),
        label=_truth(row, "label"),
    )
    return within_limit(record)


def _scalar(row: dict[str, Any], key: str) -> str:
    """A number or a word as text; empty when it is absent."""
    value = row.get(key)
    if isinstance(value, float) and value.is_integer():  # Data frames write 1.0 in a column with gaps.
        value = int(value)
    return "" if value is None else str(value).strip()


def to_string(key: str, value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        raise invalid(key, value, "a string")
    # A database stores neither. One for one, so that offsets hold.
    return (value if value.isascii() else _SURROGATE.sub("\ufffd", value)).replace("\0", " ")


def _strings(row: dict[str, Any], key: str) -> tuple[str, ...]:
    values = row.get(key) or []
    if not isinstance(values, list):
        raise invalid(key, values, "a list of strings")
    return tuple(text for value in values if (text := to_string(key, value).strip()))


def _truth(row: dict[str, Any], key: str) -> bool | None:
    text = _scalar(row, key).lower()
    if text and text not in _TRUTH:
        raise invalid(key, row[key], "yes or no, 1 or 0, or true or false")
    return _TRUTH.get(text)


def _entered(row: dict[str, Any]) -> str | None:
    text = _scalar(row, "entered")
    try:
        return date.fromisoformat(re.split("[T ]", text)[0]).isoformat() if text else None
    except ValueError:
        raise invalid("entered date", text, "YYYY-MM-DD") from None


def _retraction(row: dict[str, Any]) -> Retraction | None:
    value: Retraction | None = row["retraction"] or None
    if value not in (None, *get_args(Retraction)):
        raise invalid("retraction", value, '"retracted", "notice" or null')
    return value
