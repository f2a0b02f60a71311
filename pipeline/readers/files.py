"""Finds files, tells their format from their content, and words what is wrong with them."""

import errno
import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from litsift.pipeline.errors import InputError
from litsift.pipeline.readers.jsonl import read_jsonl
from litsift.pipeline.readers.nlm_xml import read_xml
from litsift.pipeline.readers.refusals import CONVERT, DOWNLOAD, Refusal
from litsift.pipeline.readers.unpacking import Meter
from litsift.schemas.records import Deletion, Record

SUFFIXES = (".xml", ".xml.gz", ".jsonl", ".jsonl.gz", ".jsonl.xz")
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


def read(path: Path, *, name: str | None = None) -> Iterator[Record | Deletion]:
    """Yield a file's records and deletions in order. Messages call the file `name`.

    `InputError` can come as late as the last byte, so act on nothing before the end.
    """
    name = name or path.name or str(path)
    meter = Meter()
    try:
        with path.open("rb") as file:
            for item in _parse(meter.chunks(file)):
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


def _parse(chunks: Iterator[bytes]) -> Iterator[Record | Deletion]:
    head = []
    for chunk in chunks:
        head.append(chunk)
        if start := chunk.lstrip(_LEAD_IN):
            break
    else:
        raise Refusal("is empty", DOWNLOAD)
    if start.startswith(b"<"):
        return read_xml(chain(head, chunks))
    if start.startswith(b"{"):
        return read_jsonl(chain(head, chunks))
    kinds = (kind for magic, kind in _OTHER_KINDS.items() if start.startswith(magic))
    raise Refusal(f"is {next(kinds, 'neither XML nor JSON Lines')}", CONVERT)


def expand(paths: Iterable[Path]) -> list[Path]:
    """Replace each folder by the record files in and below it, sorted."""
    files = []
    for path in paths:
        # Unlike Path.is_dir, this leaves a forbidden path for `read` to report.
        found = sorted(_search(path)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not found:
            raise InputError(f"{path} holds no file ending in {', '.join(SUFFIXES)}. Check the path.")
        files += found
    return files


def _search(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if (real := folder.resolve()) in above:  # A link back to a folder that is being searched.
        return
    try:
        for path in folder.iterdir():
            if path.name.startswith("."):
                continue
            if path.is_dir():
                yield from _search(path, (*above, real))
            elif path.name.lower().endswith(SUFFIXES):
                yield path
    except PermissionError:
        raise InputError(f"{folder} cannot be searched. Check its permissions.") from None
