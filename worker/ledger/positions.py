"""Where a record stands in NLM's history, as one integer. The later position wins.

A file's rank is (year, number, copy), and a record's position is (rank, ordinal).
"""

import re
from typing import NamedTuple, Self

RECORDS_PER_FILE = 2**24
COPIES = 2**18
_NUMBERS = 2**14
_NAME = re.compile(r"(?:pubmed|medline)(\d\d)n(\d{4})\.xml(?:\.gz)?", re.IGNORECASE)


class Serial(NamedTuple):
    """What an NLM file's name says. The year is its baseline's, never the calendar's."""

    year: int
    number: int

    @classmethod
    def of(cls, name: str) -> Self | None:
        """None for a name that is not NLM's."""
        match = _NAME.fullmatch(name)
        return cls(int(match[1]), int(match[2])) if match else None

    @property
    def name(self) -> str:
        """NLM's name for the file."""
        return f"pubmed{self.year:02}n{self.number:04}.xml.gz"

    @property
    def ranks(self) -> range:
        """The ranks of the file's copies, and of the unnamed files that follow it."""
        first = (self.year * _NUMBERS + self.number) * COPIES
        return range(first, first + COPIES)


def position(rank: int, ordinal: int) -> int:
    """The position of a file's nth record."""
    return rank * RECORDS_PER_FILE + ordinal


def rank_of(position: int) -> int:
    """The rank of the file that a position is in."""
    return position // RECORDS_PER_FILE
