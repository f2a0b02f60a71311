"""The rules for an article that hold in every format."""

import re
from collections.abc import Iterable, Iterator, Mapping

from litsift.pipeline.readers.refusals import CORRECT, MAX_RECORD, MAX_TEXT, Refusal
from litsift.schemas.articles import Passage

_REFERENCES = re.compile(
    r"[\W\d]*(references?( and notes| cited| list)?|bibliography|(literature|works) cited)\W*", re.IGNORECASE
)


def identify(ids: Mapping[str, str]) -> str:
    """An article's PMID; failing that its PMCID, which is never a bare number, or any other id."""
    ids = {kind: text for kind, value in ids.items() if (text := " ".join(value.split()))}
    if "pmid" not in ids and (pmc := ids.get("pmc") or ids.get("pmcid")):
        return "PMC" + pmc.removeprefix("PMC")
    if not ids:
        raise Refusal("has an article without an id", CORRECT)
    return ids.get("pmid") or ids.get("doi") or next(iter(ids.values()))


def lay_out(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """Keep each offset that fits; a passage whose offset does not (-1 for none) follows the one before."""
    placed: list[Passage] = []
    end = 0
    for passage in passages:
        offset = passage.offset if end <= passage.offset <= MAX_RECORD else end + bool(placed)
        cited = passage.kind == "paragraph" and _REFERENCES.fullmatch(passage.section[:80])
        for start, text in _pieces(passage.text):
            placed.append(
                Passage("reference" if cited else passage.kind, passage.section, offset + start, text)
            )
            end = offset + start + len(text)
    return tuple(placed)


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """A table can be longer than the taggers take: it is cut at spaces."""
    start = 0
    while start < len(text):
        end = start + MAX_TEXT
        if end < len(text):
            end = text.rfind(" ", start, end) + 1 or end
        if not text[start:end].isspace():
            yield start, text[start:end]
        start = end
