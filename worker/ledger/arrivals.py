"""Records and deletions on their way from a file into the ledger."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

from isal import isal_zlib

from litsift.schemas.records import Deletion, Record

ALL_VERSIONS = 0
_DETAILS = ("doi", "pmcid", "year", "entered", "journal", "languages", "publication_types")
_SAMPLED_ONE_IN = 100

Key = tuple[int, int]


class Arrival(NamedTuple):
    """One item of a file, after the screen."""

    pmid: int
    version: int
    position: int
    kind: Literal["candidate", "screened", "retracted", "notice", "deleted"]
    text_hash: int = 0
    details: dict[str, Any] | None = None
    text: Sequence[str] | None = None
    """Title and abstract: of a candidate, and of a sample of the rest, to estimate misses from."""

    @classmethod
    def of_deletion(cls, deletion: Deletion, position: int) -> Self:
        """A tombstone, whether or not the PMID was ever seen."""
        return cls(int(deletion.pmid), deletion.version or ALL_VERSIONS, position, "deleted")

    @classmethod
    def of_record(cls, record: Record, position: int, *, passes: bool) -> Self:
        """A record that passed the screen, or did not."""
        if record.retraction:
            return cls(int(record.pmid), record.version, position, record.retraction)
        kept = passes or _hash(f"sample {record.pmid}") % _SAMPLED_ONE_IN == 0
        return cls(
            int(record.pmid),
            record.version,
            position,
            "candidate" if passes else "screened",
            _hash(f"{record.title}\0{record.abstract}"),
            {name: getattr(record, name) for name in _DETAILS},
            (record.title, record.abstract) if kept else None,
        )

    @property
    def key(self) -> Key:
        """PMID and version."""
        return self.pmid, self.version

    def record(self) -> Record:
        """A candidate, as the ensemble reads it."""
        title, abstract = self.text or ("", "")
        return Record(pmid=str(self.pmid), version=self.version, title=title, abstract=abstract)


def pack(arrivals: Sequence[Arrival]) -> bytes:
    """A batch, as stored: compressed JSON, a list of fields for each arrival."""
    return isal_zlib.compress(json.dumps(arrivals).encode(), 1)


def unpack(batch: bytes) -> list[Arrival]:
    """The arrivals of a stored batch."""
    return [Arrival(*fields) for fields in json.loads(isal_zlib.decompress(batch))]


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8], signed=True)
