"""What a reader yields. Plain dataclasses: millions are built, and training imports them."""

from dataclasses import dataclass
from typing import Literal

Retraction = Literal["retracted", "notice"]


@dataclass(slots=True, kw_only=True)
class Record:
    """A citation as read."""

    pmid: str
    version: int = 1
    title: str
    abstract: str = ""
    doi: str | None = None
    pmcid: str | None = None
    year: int | None = None
    entered: str | None = None
    """The day it entered PubMed, as YYYY-MM-DD."""
    journal: str | None = None
    languages: tuple[str, ...] = ()
    publication_types: tuple[str, ...] = ()
    mesh: tuple[str, ...] = ()
    """Descriptor names, without qualifiers."""
    retraction: Retraction | None = None
    """A retracted paper, or the notice that retracts one. Neither is ever relevant."""
    label: bool | None = None

    @property
    def text(self) -> str:
        """The string that every offset counts in."""
        return f"{self.title} {self.abstract}"


@dataclass(slots=True, kw_only=True)
class Deletion:
    """NLM's removal of one version of a PMID, or of all when it names none."""

    pmid: str
    version: int | None = None
