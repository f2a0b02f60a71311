"""Applies a batch of arrivals. Each (PMID, version) keeps its latest, so order cannot matter."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

from sqlalchemy import Connection, bindparam, delete, select, update

from litsift.worker.ledger.arrivals import ALL_VERSIONS, Arrival, Key
from litsift.worker.ledger.database import upsert
from litsift.worker.ledger.tables import contents, records

OUTCOMES = (
    *("relevant", "below_threshold", "screened", "unchanged", "superseded"),
    *("retracted", "notice", "quarantined", "ignored", "deleted"),
)


class Result(TypedDict):
    """An assessment as stored. `relevant` is fixed then, so a new threshold alone sends nothing."""

    model: str
    relevant: list[str]
    scores: dict[str, float]
    entities: list[dict[str, Any]]
    methods: list[dict[str, Any]]
    evidence: dict[str, list[dict[str, int]]]


Results = Mapping[int, Result | str]
"""By position: what the ensemble made of a candidate, or the error that it failed with."""


class Stored(NamedTuple):
    """A row of `records`."""

    pmid: int
    version: int
    position: int
    status: str
    text_hash: int


def load(connection: Connection, pmids: Collection[int]) -> dict[int, dict[int, Stored]]:
    """The stored versions of each PMID that the ledger has."""
    found: dict[int, dict[int, Stored]] = {}
    for row in connection.execute(select(records).where(records.c.pmid.in_(pmids))):
        found.setdefault(row[0], {})[row[1]] = Stored(*row)
    return found


def current(versions: Mapping[int, Stored]) -> Stored | None:
    """The highest live version."""
    cleared = versions[ALL_VERSIONS].position if ALL_VERSIONS in versions else -1
    return max((v for v in versions.values() if v.status != "deleted" and v.position > cleared), default=None)


@dataclass
class Plan:
    """What a batch would change. It can be written once nothing is left `unscored`."""

    unscored: list[Arrival] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)
    changed: dict[int, dict[int, Stored]] = field(default_factory=dict)
    """Every version, as it will be, of each PMID that changes."""
    scored: list[Result] = field(default_factory=list)
    _rows: list[Stored] = field(default_factory=list)
    _texts: list[dict[str, Any]] = field(default_factory=list)
    _details: list[dict[str, Any]] = field(default_factory=list)
    _dropped: list[Key] = field(default_factory=list)

    @classmethod
    def of(
        cls, connection: Connection, arrivals: Sequence[Arrival], results: Results, *, known_only: bool
    ) -> "Plan":
        """Compare the arrivals with the ledger as it is now."""
        plan, known = cls(), load(connection, {arrival.pmid for arrival in arrivals})
        for arrival in sorted(arrivals, key=lambda arrival: -arrival.position):
            if known_only and arrival.pmid not in known:
                plan.outcomes["ignored"] += 1
                continue
            versions = known.setdefault(arrival.pmid, {})
            before = versions.get(arrival.version)
            # An equal position is the same record again, which only a quarantined one needs.
            if before and before.position - (before.status == "quarantined") >= arrival.position:
                plan.outcomes["deleted" if arrival.kind == "deleted" else "superseded"] += 1
                continue
            status, outcome = plan._accept(arrival, before, results.get(arrival.position))
            versions[arrival.version] = Stored(*arrival.key, arrival.position, status, arrival.text_hash)
            plan._rows.append(versions[arrival.version])
            plan.changed[arrival.pmid] = versions
            plan.outcomes[outcome] += 1
        return plan

    def write(self, connection: Connection) -> None:
        """Store the records and their text."""
        upsert(connection, records, [row._asdict() for row in sorted(self._rows)])
        upsert(connection, contents, self._texts)
        keyed = (contents.c.pmid == bindparam("of_pmid")) & (contents.c.version == bindparam("of_version"))
        if self._details:
            connection.execute(update(contents).where(keyed), self._details)
        if self._dropped:
            connection.execute(delete(contents).where(keyed), [_keyed(key) for key in self._dropped])

    def _accept(
        self, arrival: Arrival, before: Stored | None, result: Result | str | None
    ) -> tuple[str, str]:
        """The status and the outcome of an arrival that is the latest of its key."""
        if before and before.status in ("scored", "screened") and before.text_hash == arrival.text_hash:
            if before.status == "scored" or arrival.text:
                self._details.append(_keyed(arrival.key) | {"details": arrival.details})
            return before.status, "unchanged"
        if arrival.kind != "candidate":
            if arrival.text:
                self._keep(arrival)
            elif before:
                self._dropped.append(arrival.key)
            return arrival.kind, arrival.kind
        if result is None:
            self.unscored.append(arrival)
            return "unscored", "unscored"
        if isinstance(result, str):
            self._keep(arrival, error=result)
            return "quarantined", "quarantined"
        self._keep(arrival, result=result)
        self.scored.append(result)
        return "scored", "relevant" if result["relevant"] else "below_threshold"

    def _keep(self, arrival: Arrival, *, result: Result | None = None, error: str | None = None) -> None:
        record = arrival.record()
        row = {
            "pmid": arrival.pmid,
            "version": arrival.version,
            "title": record.title,
            "abstract": record.abstract,
        }
        self._texts.append(row | {"details": arrival.details, "result": result, "error": error})


def _keyed(key: Key) -> dict[str, Any]:
    return {"of_pmid": key[0], "of_version": key[1]}
