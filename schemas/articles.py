"""Full texts, which `litsift tag` reads."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Passage:
    """A title, a heading, a paragraph or a caption."""

    kind: str
    """`title`, `abstract`, `heading`, `paragraph`, `caption`, `table` or `reference`."""
    section: str
    """The heading that it stands under, if any."""
    offset: int
    text: str


@dataclass(frozen=True, slots=True)
class Article:
    """A paper's passages, in order and without overlap. Offsets in it count from its start."""

    pmid: str
    passages: tuple[Passage, ...]
    mesh: tuple[str, ...] = ()
