"""The folder where files wait between being handed in or downloaded and being read."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from litsift.pipeline.errors import InputError, LitsiftError
from litsift.worker.context import Context
from litsift.worker.ledger.files import File
from litsift.worker.ledger.tables import files
from litsift.worker.settings import Settings

_ORPHAN_SECONDS = 3600


class Spooled(NamedTuple):
    """A whole file in the spool."""

    name: str
    digest: str
    md5: str


def digest_of(path: Path) -> str:
    """The hash that a file is known by."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def store(settings: Settings, chunks: Iterable[bytes]) -> Spooled:
    """Write a file durably. It has its name only once it is whole."""
    settings.spool_folder.mkdir(parents=True, exist_ok=True)
    partial = settings.spool_folder / f"{secrets.token_hex(16)}.partial"
    digest, md5 = hashlib.sha256(), hashlib.md5(usedforsecurity=False)
    try:
        with partial.open("wb") as file:
            for chunk in chunks:
                file.write(chunk)
                digest.update(chunk)
                md5.update(chunk)
            file.flush()
            os.fsync(file.fileno())
        return Spooled(
            partial.replace(partial.with_suffix(".spooled")).name, digest.hexdigest(), md5.hexdigest()
        )
    finally:
        partial.unlink(missing_ok=True)


def chunks_of(path: Path) -> Iterable[bytes]:
    """A file's bytes, a piece at a time."""
    with path.open("rb") as file:
        yield from iter(lambda: file.read(2**20), b"")


def locate(settings: Settings, file: File) -> Path:
    """Where to read a file. An error about the spool is this machine's, not the file's."""
    path = settings.spool_folder / (file.path or "")
    if Path(file.path or "").is_absolute():
        if not path.is_file() or digest_of(path) != file.digest:
            raise InputError(f"{file.name} changed or went away after it was handed in. Hand it in again.")
    elif not path.is_file():
        raise LitsiftError(
            f"This worker cannot see {file.name} in {settings.spool_folder}. Every machine must share "
            "that folder (LITSIFT_SPOOL); if the copy is lost, submit the file again, "
            "or give it up with `litsift quarantine dismiss`."
        )
    return path


def discard(settings: Settings, path: str | None) -> None:
    """Delete a spooled copy. A file that was read in place is the user's own."""
    if path and not Path(path).is_absolute():
        (settings.spool_folder / path).unlink(missing_ok=True)


def sweep(context: Context) -> None:
    """Delete what killed processes left behind, once nobody can still be about to register it."""
    with context.ledger.read() as connection:
        needed = set(connection.scalars(select(files.c.path).where(files.c.path.is_not(None))))
    for path in context.settings.spool_folder.glob("*"):
        with suppress(FileNotFoundError):
            orphan = path.suffix in (".partial", ".spooled") and path.name not in needed
            if orphan and path.stat().st_mtime < time.time() - _ORPHAN_SECONDS:
                path.unlink()
