"""The screen and the ensemble together, with no state: what `litsift score` and the Python API run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from litsift.pipeline.bundle import Bundle
from litsift.pipeline.screen import Screen
from litsift.schemas.annotations import Assessment
from litsift.schemas.records import Record

if TYPE_CHECKING:
    from litsift.pipeline.triage import Triage


@dataclass(frozen=True, slots=True)
class Scored(Assessment):
    """An assessment with its verdicts. A record that the screen set aside has only scores."""

    relevant: dict[str, bool]
    screened: bool


class Scorer:
    """A bundle, ready to score. The ensemble is loaded when a record first passes the screen."""

    def __init__(self, bundle: Bundle, *, device: str = "auto") -> None:
        self.bundle, self._device = bundle, device
        self.screen = Screen.load(bundle)

    @cached_property
    def triage(self) -> "Triage":
        """The ensemble."""
        from litsift.pipeline.triage import Triage

        return Triage.load(self.bundle, device=self._device)

    def score(
        self, records: Sequence[Record], thresholds: Mapping[str, float], *, screen: bool = True
    ) -> list[Scored]:
        """Score records. A retracted paper or a retraction notice is never relevant."""
        set_aside = self.screen.set_aside(records) if screen else [None] * len(records)
        passed = [record for record, scores in zip(records, set_aside, strict=True) if scores is None]
        assessed = iter(self.triage.assess(passed) if passed else ())
        results = []
        for record, scores in zip(records, set_aside, strict=True):
            found = (
                next(assessed) if scores is None else Assessment(scores, (), (), dict.fromkeys(scores, ()))
            )
            above = [] if record.retraction else found.topics_above(thresholds)
            relevant = {topic: topic in above for topic in thresholds}
            results.append(
                Scored(
                    found.scores, found.entities, found.methods, found.evidence, relevant, scores is not None
                )
            )
        return results


@lru_cache(maxsize=1)
def load_scorer(folder: Path | None, device: str) -> Scorer:
    """A bundle's scorer, loaded once in a process."""
    return Scorer(Bundle.open(folder), device=device)
