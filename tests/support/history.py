"""Invented update files, and a simple oracle of what they add up to."""

import gzip
import hashlib
from typing import NamedTuple
from xml.sax.saxutils import escape

from tests.support.keywords import topics_of

BINDS = "One protein binds another."
BINDS_MORE = "One protein binds two others."
MUTANT = "A protein binds less after a mutation."
DULL = "A protein was weighed."
OFF_TOPIC = "Cattle in winter."
TITLES = (BINDS, BINDS_MORE, MUTANT, DULL, OFF_TOPIC)


class Paper(NamedTuple):
    pmid: int
    title: str = BINDS
    version: int = 1
    doi: str | None = None
    kind: str = "Journal Article"


class Gone(NamedTuple):
    pmid: int
    version: int | None = None


def xml(items):
    parts = ["<PubmedArticleSet>"]
    for item in items:
        pmid = f"""<PMID{f' Version="{item.version}"' if item.version else ""}>{item.pmid}</PMID>"""
        if isinstance(item, Gone):
            parts.append(f"<DeleteCitation>{pmid}</DeleteCitation>")
            continue
        doi = f'<ELocationID EIdType="doi">{item.doi}</ELocationID>' if item.doi else ""
        parts.append(
            f"<PubmedArticle><MedlineCitation>{pmid}<Article><ArticleTitle>{escape(item.title)}</ArticleTitle>"
            f"{doi}<PublicationTypeList><PublicationType>{item.kind}</PublicationType></PublicationTypeList>"
            "</Article></MedlineCitation></PubmedArticle>"
        )
    return "\n".join([*parts, "</PubmedArticleSet>"]).encode()


def write(folder, number, items, *, year=26, md5=False):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"pubmed{year}n{number:04}.xml.gz"
    path.write_bytes(gzip.compress(xml(items), mtime=0))
    if md5:
        path.with_suffix(".gz.md5").write_text(
            f"MD5({path.name})= {hashlib.md5(path.read_bytes()).hexdigest()}\n"
        )
    return path


def random_item(random, pmids):
    pmid, version = random.randint(1, pmids), random.choice([1, 1, 1, 2])
    if random.random() < 0.1:
        return Gone(pmid, random.choice([version, None]))
    kind = "Retracted Publication" if random.random() < 0.05 else "Journal Article"
    return Paper(pmid, random.choice(TITLES), version, random.choice([None, "10.1/a"]), kind)


def oracle(files):
    """{(topic, pmid): (title, doi)} after reading the files one by one, in NLM's order."""
    live = {}
    for item in (item for file in files for item in file):
        versions = live.setdefault(item.pmid, {})
        if isinstance(item, Paper):
            versions[item.version] = item
        elif item.version:
            versions.pop(item.version, None)
        else:
            versions.clear()
    current = [versions[max(versions)] for versions in live.values() if versions]
    return {
        (topic, str(paper.pmid)): (paper.title, paper.doi)
        for paper in current
        if paper.kind == "Journal Article"
        for topic in topics_of(paper.title)
    }


def fold(events):
    """What a consumer of these events ends up believing. Checks that each follows from the last."""
    believed, revisions = {}, {}
    for event in events:
        key = (event["topic"], event["pmid"])
        assert event["revision"] > revisions.get(key, 0), event
        assert event["id"] == f"{event['topic']}:{event['pmid']}:{event['revision']}"
        assert (event["type"] == "relevant") == (key not in believed), event
        revisions[key] = event["revision"]
        before = believed.pop(key, None)
        if event["type"] != "withdrawn":
            believed[key] = (event["title"], event["doi"])
            assert believed[key] != before, event
    return believed
