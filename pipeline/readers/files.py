"""Finds files, tells their format from their content, and words what is wrong with them."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TypeVar

from litsift.pipeline.errors import InputError
from litsift.pipeline.readers.bioc import is_bioc_json, read_bioc_json, read_bioc_xml
from litsift.pipeline.readers.jats import JATS_ROOTS, read_jats
from litsift.pipeline.readers.jsonl import read_jsonl
from litsift.pipeline.readers.nlm_xml import read_xml
from litsift.pipeline.readers.refusals import CONVERT, DOWNLOAD, TAG, Refusal
from litsift.pipeline.readers.unpacking import Meter
from litsift.pipeline.readers.xml_stream import local_name, open_xml
from litsift.schemas.articles import Article
from litsift.schemas.records import Deletion, Record

SUFFIXES = (".xml", ".xml.gz", ".jsonl", ".jsonl.gz", ".jsonl.xz")
ARTICLE_SUFFIXES = (".nxml", ".nxml.gz", ".json", ".json.gz", ".bioc", ".bioc.gz")
_BAD_PATH = (errno.EACCES, errno.EPERM, errno.EISDIR, errno.ELOOP, errno.ENAMETOOLONG)
_LEAD_IN = b"\xef\xbb\xbf\xff\xfe\0 \t\r\n"  # Byte order marks and white space.
_OTHER_KINDS = {
    b"%PDF": "a PDF",
    b"PK\x03\x04": "a zip archive or an Office document",
    b"BZh": "compressed with bzip2",
    b"\x1f\x8b": "compressed twice",
    b"[": "a JSON array, not one object a line",
    b"PMID-": "in PubMed's text format",
    b"TY  -": "in RIS format",
    b"MD5(": "a checksum file",
}

Item = TypeVar("Item")


def read(path: Path, *, name: str | None = None) -> Iterator[Record | Deletion]:
    """Yield a file's records and deletions in order. Messages call the file `name`.

    `InputError` can come as late as the last byte, so act on nothing before the end.
    """
    return _read(path, name, _records)


def read_any(path: Path, *, name: str | None = None) -> Iterator[Record | Deletion | Article]:
    """As `read`, and also the articles in BioC XML, BioC JSON and JATS."""
    return _read(path, name, _records_or_articles)


def _read(
    path: Path, name: str | None, parse: Callable[[bytes, Iterator[bytes]], Iterator[Item]]
) -> Iterator[Item]:
    name = name or path.name or str(path)
    meter = Meter()
    try:
        with path.open("rb") as file:
            for item in parse(*_peek(meter.chunks(file))):
                meter.records += 1
                yield item
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{name} does not exist. Check the path.") from None
    except OSError as error:
        if error.errno not in _BAD_PATH:  # A failing disk is no fault of the file's.
            raise
        raise InputError(f"{name} cannot be opened: {error.strerror}. Check the path.") from None
    except Refusal as refusal:
        count = meter.records
        progress = f" (after {count:,} record{'s' * (count > 1)})" if count else ""
        raise InputError(f"{name} {refusal.cause}{progress}. {refusal.advice}") from None


def _peek(chunks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """The first bytes that say anything, and all the chunks again."""
    head = []
    for chunk in chunks:
        head.append(chunk)
        if start := chunk.lstrip(_LEAD_IN):
            return start, chain(head, chunks)
    raise Refusal("is empty", DOWNLOAD)


def _records(start: bytes, chunks: Iterator[bytes]) -> Iterator[Record | Deletion]:
    if start.startswith(b"<"):
        return read_xml(*open_xml(chunks))
    if is_bioc_json(start):
        raise Refusal("is BioC JSON", TAG)
    if start.startswith(b"{"):
        return read_jsonl(chunks)
    kinds = (kind for magic, kind in _OTHER_KINDS.items() if start.startswith(magic))
    raise Refusal(f"is {next(kinds, 'neither XML nor JSON Lines')}", CONVERT)


def _records_or_articles(start: bytes, chunks: Iterator[bytes]) -> Iterator[Record | Deletion | Article]:
    if not start.startswith(b"<"):
        return read_bioc_json(chunks) if is_bioc_json(start) else _records(start, chunks)
    root, chunks = open_xml(chunks)
    if local_name(root) in JATS_ROOTS:
        return read_jats(root, chunks)
    return read_bioc_xml(root, chunks) if root.tag == "collection" else read_xml(root, chunks)


def expand(paths: Iterable[Path], *, articles: bool = False) -> list[Path]:
    """Replace each folder by the record files in and below it, sorted; with `articles`, full texts too."""
    suffixes = SUFFIXES + ARTICLE_SUFFIXES if articles else SUFFIXES
    files = []
    for path in paths:
        # Unlike Path.is_dir, this leaves a forbidden path for `read` to report.
        found = sorted(_search(path, suffixes)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not found:
            raise InputError(f"{path} holds no file ending in {', '.join(suffixes)}. Check the path.")
        files += found
    return files


def _search(folder: Path, suffixes: tuple[str, ...], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link back to a folder that is being searched.
        return
    try:
        for path in folder.iterdir():
            if path.name.startswith("."):
                continue
            if path.is_dir():
                yield from _search(path, suffixes, (*above, real))
            elif path.name.lower().endswith(suffixes):
                yield path
    except PermissionError:
        raise InputError(f"{folder} cannot be searched. Check its permissions.") from None
