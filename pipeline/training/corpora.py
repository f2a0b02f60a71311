"""The public corpora, read from a data folder. Nothing meant for training holds a test PMID."""

import hashlib
import json
import lzma
import re
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from litsift.pipeline.errors import InputError
from litsift.schemas.records import Record

_CORPORA = ("background", "entities", "methods", "triage")


@dataclass(frozen=True)
class Mention:
    """An annotation in a PubTator file, under its corpus's own name for the type."""

    start: int
    end: int
    kind: str
    identifier: str = ""


@dataclass(frozen=True)
class Annotated:
    """A record with its corpus's annotations."""

    record: Record
    mentions: list[Mention]


class Corpora:
    """A data folder, laid out as docs/training.md describes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, name: str) -> Path:
        """The path of one of the folder's files, which must exist."""
        path = self.folder / name
        if not path.is_file():
            raise InputError(f"{path} is missing. docs/training.md lists the files of a data folder.")
        return path

    def lines(self, name: str) -> list[str]:
        """The lines of an xz-compressed text file."""
        with lzma.open(self.path(name), "rt", encoding="utf-8") as file:
            return [line.rstrip("\n") for line in file]

    def digests(self) -> dict[str, str]:
        """The start of the SHA-256 of each file of the corpora, for a manifest."""
        files = sorted(p for part in _CORPORA for p in self.folder.glob(f"{part}/*") if p.is_file())
        return {
            p.relative_to(self.folder).as_posix(): hashlib.sha256(p.read_bytes()).hexdigest()[:12]
            for p in files
        }

    @cached_property
    def test_pmids(self) -> frozenset[str]:
        """The PMIDs of every test set. The corpora overlap, so each drops them all."""
        return frozenset(self.path("test-pmids.txt").read_text(encoding="utf-8").split())

    def bc6pm(self, part: Literal["train", "test"]) -> list[Record]:
        """BioCreative VI Precision Medicine triage."""
        member = f"PMtask_Triage_{'Training' if part == 'train' else 'Test'}Set.json"
        with zipfile.ZipFile(self.path("triage/bc6pm-json.zip")) as archive:
            records = list(map(_from_bioc, json.loads(archive.read(member))["documents"]))
        return records if part == "test" else self._trainable(records)

    def act(self, part: Literal["train", "dev", "test"]) -> list[Record]:
        """BioCreative III article classification, with MeSH."""
        records = self._json_lines(f"triage/bc3-act-{part}")
        return records if part == "test" else self._trainable(records)

    def ias_negatives(self) -> list[Record]:
        """The negatives of BioCreative II's interaction article task."""
        return self._trainable(self._json_lines("triage/bc2-ias-negatives"))

    def background(self, name: str) -> list[Record]:
        """Unlabelled abstracts: `stream-2021-even`, `molecular`, `clinical` or `stream-1970s`."""
        return self._trainable(self._json_lines(f"background/{name}"))

    def curated(self) -> list[Record]:
        """Abstracts of papers that interaction databases curated: weak `ppi` positives."""
        pmids = set(self.lines("background/curated-pmids.txt.xz"))
        listed = [record for record in self.background("molecular") if record.pmid in pmids]
        return distinct(self._trainable(self._json_lines("methods/abstracts-train")) + listed)

    def entities(self, name: str, *, for_training: bool = True) -> list[Annotated]:
        """A PubTator corpus, less the mentions whose offsets do not match their text."""
        documents: dict[str, Annotated] = {}
        for line in self.lines(f"entities/{name}.PubTator.xz"):
            if passage := re.match(r"(\d+)\|([ta])\|(.*)", line):
                pmid, part, text = passage.groups()
                if part == "t":
                    documents[pmid] = Annotated(Record(pmid=pmid, title=text), [])
                else:
                    documents[pmid].record.abstract = text
            elif mention := re.match(r"(\d+)\t(\d+)\t(\d+)\t([^\t]*)\t([^\t]+)\t?([^\t]*)", line):
                document, start, end = documents[mention[1]], int(mention[2]), int(mention[3])
                if document.record.text[start:end] == mention[4]:
                    document.mentions.append(Mention(start, end, mention[5], mention[6]))
        return [d for pmid, d in documents.items() if not (for_training and pmid in self.test_pmids)]

    def domain_text(self) -> list[Record]:
        """Every abstract fit for training that is molecular or recent, once."""
        annotated = sorted(path.name.split(".")[0] for path in self.folder.glob("entities/*.PubTator.xz"))
        return distinct(
            [
                *self.bc6pm("train"),
                *self.act("train"),
                *self.act("dev"),
                *self.ias_negatives(),
                *self.curated(),
                *self.background("molecular"),
                *self.background("stream-2021-even"),
                *(document.record for name in annotated for document in self.entities(name)),
            ]
        )

    def _json_lines(self, name: str) -> list[Record]:
        return [_from_json(json.loads(line)) for line in self.lines(f"{name}.jsonl.xz")]

    def _trainable(self, records: Iterable[Record]) -> list[Record]:
        return [record for record in records if record.pmid not in self.test_pmids]


def distinct(records: Iterable[Record]) -> list[Record]:
    """The first record of each PMID."""
    first: dict[str, Record] = {}
    for record in records:
        first.setdefault(record.pmid, record)
    return list(first.values())


def _from_json(row: dict[str, Any]) -> Record:
    return Record(
        pmid=row["pmid"],
        title=row["title"],
        abstract=row["abstract"],
        # "-Calcineurin (+chemistry; -metabolism)": a sign marks a major or minor topic.
        mesh=tuple(re.sub(r"^[+-]| \([+-].*", "", heading) for heading in row.get("mesh", ())),
        label=bool(int(row["label"])) if "label" in row else None,
    )


def _from_bioc(document: dict[str, Any]) -> Record:
    title, *rest = (passage["text"] for passage in document["passages"])
    return Record(
        pmid=document["id"],
        title=title,
        abstract=" ".join(rest),
        label=document["infons"]["relevant"] == "yes",
    )
