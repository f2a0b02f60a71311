"""The papers that are labelled with their methods, read and tagged."""

import json
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from litsift.pipeline.errors import InputError
from litsift.pipeline.methods.features import Evidence, Features
from litsift.pipeline.methods.ontology import Ontology
from litsift.pipeline.methods.paper import Paper, body
from litsift.pipeline.readers import expand, read_any
from litsift.pipeline.readers.bioc import LabelledArticle
from litsift.pipeline.training.methods_ontology import read_ontology
from litsift.pipeline.training.workshop import Workshop
from litsift.schemas.articles import Article
from litsift.schemas.records import Record

Labels = NDArray[np.bool_]
_SUCCESSORS = {"MI:0059": "MI:0096", "MI:0109": "MI:0007"}  # Obsolete ids that databases still hold.


@dataclass(frozen=True)
class Example:
    """A paper and its methods."""

    pmid: str
    evidence: Evidence
    labels: Labels
    annotated: bool = False
    """Its labels come from reading it for methods, and not from a database's interactions."""


def labels_of(examples: Sequence[Example]) -> Labels:
    """A row for each example, and a column for each method."""
    return np.array([example.labels for example in examples])


class MethodCorpus:
    """A data folder's labelled papers, and a user's."""

    def __init__(self, workshop: Workshop, extra: Sequence[Path] = ()) -> None:
        self.workshop, self._corpora, self._extra = workshop, workshop.corpora, extra

    @cached_property
    def ontology(self) -> Ontology:
        """With the rarity of words in the training abstracts."""
        return read_ontology(self._corpora, [record.text for record, _ in self._records("train")])

    @cached_property
    def features(self) -> Features:
        """For this ontology."""
        return Features(self.ontology)

    @cached_property
    def test_pmids(self) -> frozenset[str]:
        """What nothing may be trained on."""
        return self._corpora.test_pmids | {record.pmid for record, _ in self._records("test")}

    def abstracts(self, part: Literal["train", "test"]) -> list[Example]:
        """No training abstract is that of a full text, which is scored with its abstract's help."""
        barred = self.test_pmids | set(self._articles) if part == "train" else frozenset()
        rows = [
            (record, labels) for record, ids in self._records(part) if (labels := self._labels(ids)).any()
        ]
        rows = [row for row in rows if row[0].pmid not in barred]
        documents = self.workshop.annotate([record for record, _ in rows])
        return [
            Example(record.pmid, self.features(Paper.of_abstract(document)), labels)
            for (record, labels), document in zip(rows, documents, strict=True)
        ]

    def articles(self) -> list[Example]:
        """The labelled full texts."""
        examples = []
        for pmid, (article, labels, annotated) in sorted(self._articles.items()):
            records = [Record(pmid=pmid, title="", abstract=passage.text) for passage in body(article)]
            paper = Paper.of_article(article, self.workshop.annotate(records))
            examples.append(Example(pmid, self.features(paper), labels, annotated))
        return examples

    @cached_property
    def _articles(self) -> dict[str, tuple[Article, Labels, bool]]:
        own = {pmid: (article, labels, True) for pmid, article, labels in self._own_articles()}
        table, found = _table(self._corpora.lines("methods/pmid-methods.tsv.xz")), {}
        for name in ("other", "annotated"):
            for pmid, article in _unpack(self._corpora.path(f"methods/fulltext-{name}.tar.xz")):
                marked = article.methods if isinstance(article, LabelledArticle) else ()
                if (labels := self._labels(marked or table[pmid])).any():
                    found[pmid] = article, labels, bool(marked)
        return {pmid: each for pmid, each in (found | own).items() if pmid not in self.test_pmids}

    def _own_articles(self) -> Iterator[tuple[str, Article, Labels]]:
        tables = [path for path in self._extra if path.suffix.lower() == ".tsv"]
        table = _table(line for path in tables for line in _lines(path))
        paths = expand([path for path in self._extra if path not in tables], articles=True)
        if tables and not paths:
            raise InputError(f"{tables[0].name} holds only labels. Name the full texts too.")
        for path in paths:
            for article in read_any(path):
                if not isinstance(article, Article):
                    raise InputError(f"{path.name} holds records, not full texts. Give BioC or JATS.")
                ids = [
                    *table[article.pmid],
                    *(article.methods if isinstance(article, LabelledArticle) else ()),
                ]
                unknown = [id_ for id_ in ids if not self._labels([id_]).any()]
                if unknown or not ids:
                    cause = (
                        f"{unknown[0]!r:.40}, which is no detection method of PSI-MI" if ids else "no method"
                    )
                    raise InputError(
                        f"{path.name}: article {article.pmid} is labelled with {cause}. Give ids such as "
                        "MI:0018, in PSIMI infons or in a .tsv file of PMIDs and ids."
                    )
                yield article.pmid, article, self._labels(ids)

    def _records(self, part: str) -> list[tuple[Record, list[str]]]:
        rows = map(json.loads, self._corpora.lines(f"methods/abstracts-{part}.jsonl.xz"))
        return [
            (Record(pmid=r["pmid"], title=r["title"], abstract=r["abstract"]), list(r["methods"]))
            for r in rows
        ]

    def _labels(self, ids: Iterable[str]) -> Labels:
        index, labels = self.ontology.index, np.zeros(len(self.ontology), dtype=bool)
        whole = (f"MI:{id_.upper().removeprefix('MI:').zfill(4)}" for id_ in ids)
        labels[[index[id_] for each in whole if (id_ := _SUCCESSORS.get(each, each)) in index]] = True
        return labels


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} cannot be read as UTF-8 text ({error}). Check the file.") from None


def _table(lines: Iterable[str]) -> defaultdict[str, list[str]]:
    """The methods of each PMID. A header names no paper, and so does no harm."""
    table = defaultdict[str, list[str]](list)
    for line in lines:
        pmid, ids, *_ = (*line.replace('"', "").split("\t"), "")
        table[pmid.strip()] += re.findall(r"[^\s,;|]+", ids)
    return table


def _unpack(path: Path) -> Iterator[tuple[str, Article]]:
    """An archive's articles, each in a file named by its PMID."""
    with tarfile.open(path) as archive, TemporaryDirectory() as folder:
        copy = Path(folder) / "article"
        for member in archive:
            if file := archive.extractfile(member):
                copy.write_bytes(file.read())
                items = read_any(copy, name=member.name)
                yield from ((Path(member.name).stem, item) for item in items if isinstance(item, Article))
