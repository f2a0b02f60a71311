"""An abstract or a full text as one run of words, with its phrases, entities and sections."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.entities.document import Document
from litsift.pipeline.entities.tags import POS_TAGS, entity_ranges
from litsift.pipeline.methods.words import code, stem
from litsift.schemas.annotations import Span
from litsift.schemas.articles import Article, Passage

SECTIONS = ("abstract", "caption", "table", "methods", "results", "discussion", "introduction", "other")
_HEADINGS = {
    "methods": "method|procedure|experimental",
    "results": "result",
    "discussion": "discussion|concl",
    "introduction": "intro|background",
}
_CLASSES = {"NN": "N", "FW": "N", "CD": "N", "SY": "N", "JJ": "J", "VB": "V", "RP": "P", "RB": "P"}
_LETTERS = np.array([ord(_CLASSES.get(name[:2], ".")) for name in POS_TAGS], dtype=np.uint8)
_HYPHENS = frozenset("-‐‑–")
# A noun phrase, which a participle may open ("purified GST fusions"), or a verb with its particle.
_PHRASE = re.compile(rb"(?:VP?|W)?[JNW]*[NW]|VP?")


@dataclass(frozen=True)
class Part:
    """A passage's document, and what to add to its offsets."""

    document: Document
    section: str = "abstract"
    shift: int = 0


class Paper:
    """A position counts the words that have a stem, through all the parts."""

    def __init__(self, parts: Sequence[Part], mesh: Sequence[str] = ()) -> None:
        self.parts, self.mesh = parts, mesh
        self._firsts = [0, *accumulate(len(part.document.tokens.words) for part in parts)]
        every = list(map(stem, chain.from_iterable(part.document.tokens.words for part in parts)))
        self.stems = list(filter(None, every))
        self.codes = np.fromiter(map(code, self.stems), np.int64, len(self.stems))
        self._token_of = np.flatnonzero(np.fromiter(map(bool, every), bool, len(every)))

    @classmethod
    def of_abstract(cls, document: Document) -> Self:
        """A record's title and abstract."""
        return cls([Part(document)], document.record.mesh)

    @classmethod
    def of_article(cls, article: Article, documents: Sequence[Document]) -> Self:
        """`documents` has each passage but the references, as the abstract of a record without a title."""
        passages = zip(body(article), documents, strict=True)
        return cls(
            [Part(document, _section(each), each.offset - 1) for each, document in passages], article.mesh
        )

    @property
    def is_full_text(self) -> bool:
        """BioC files often hold only a title and an abstract."""
        return any(part.section != "abstract" for part in self.parts)

    @cached_property
    def lead(self) -> "Paper":
        """The title and abstract or, without an abstract, the first passages."""
        parts = [part for part in self.parts if part.section == "abstract"]
        return Paper(parts if len(parts) > 1 else self.parts[:5], self.mesh)

    @cached_property
    def sections(self) -> NDArray[np.intp]:
        """Each position's index in `SECTIONS`."""
        sections = np.array([SECTIONS.index(part.section) for part in self.parts], dtype=np.intp)
        return sections[np.searchsorted(self._firsts, self._token_of, side="right") - 1]

    @cached_property
    def entities(self) -> NDArray[np.int64]:
        """Three rows: each entity's position, and the codes of its type and of its text."""
        found = [
            (first + at.start, code(kind), code(" ".join(part.document.tokens.words[at.start : at.stop])))
            for first, part in zip(self._firsts, self.parts, strict=False)
            for kind, at in entity_ranges(part.document.encoded.entities)
        ]
        rows = np.array(found, dtype=np.int64).reshape(-1, 3).T
        rows[0] = np.searchsorted(self._token_of, rows[0])
        return rows

    def phrases(self) -> list[list[int]]:
        """The start and end position of each noun phrase and verb phrase. None crosses a sentence."""
        bounds: list[int] = []
        for first, part in zip(self._firsts, self.parts, strict=False):
            tokens, encoded = part.document.tokens, part.document.encoded
            letters = bytearray(_LETTERS[encoded.pos])
            for at in np.flatnonzero(encoded.glued[:-1] & encoded.glued[1:]).tolist():
                if tokens.words[at] in _HYPHENS:  # A compound is one word, however its halves are tagged.
                    letters[at - 1 : at + 2] = b"WWW"
            for sentence in tokens.sentences():
                for match in _PHRASE.finditer(letters, sentence.start, sentence.stop):
                    bounds += first + match.start(), first + match.end()
        phrases: list[list[int]] = np.searchsorted(self._token_of, bounds).reshape(-1, 2).tolist()
        return phrases

    def span(self, start: int, end: int) -> Span:
        """The characters that some positions of one phrase cover."""
        first, last = int(self._token_of[start]), int(self._token_of[end - 1])
        index = bisect_right(self._firsts, first) - 1
        part, before = self.parts[index], self._firsts[index]
        span = part.document.tokens.span(range(first - before, last - before + 1))
        return Span(span.start + part.shift, span.end + part.shift)


def body(article: Article) -> list[Passage]:
    """The passages that count: a method named only in the references does not."""
    return [passage for passage in article.passages if passage.kind != "reference"]


def _section(passage: Passage) -> str:
    if passage.kind in ("title", *SECTIONS):
        return passage.kind.replace("title", "abstract")
    heading = passage.section.lower()
    return next((name for name, pattern in _HEADINGS.items() if re.search(pattern, heading)), "other")
