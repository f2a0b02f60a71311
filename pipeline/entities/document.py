"""A record with everything that members read from it."""

from dataclasses import dataclass

from litsift.pipeline.entities.tags import entity_ranges
from litsift.pipeline.models.batches import Encoded
from litsift.pipeline.text.tokens import Tokens
from litsift.schemas.annotations import Entity
from litsift.schemas.records import Record


@dataclass(frozen=True, slots=True)
class Document:
    """A record, tokenised and tagged."""

    record: Record
    tokens: Tokens
    encoded: Encoded

    def entities(self) -> tuple[Entity, ...]:
        """The tagged entities, in the order of the text."""
        spans = [(kind, self.tokens.span(where)) for kind, where in entity_ranges(self.encoded.entities)]
        return tuple(Entity(kind, self.tokens.text[s.start : s.end], s.start, s.end) for kind, s in spans)
