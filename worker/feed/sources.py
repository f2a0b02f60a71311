"""Where files come from: a listing over HTTP, or a folder."""

import html
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import httpx

from litsift.pipeline.errors import InputError, LitsiftError
from litsift.pipeline.readers import read
from litsift.worker import spool
from litsift.worker.ledger.positions import Serial

NLM = "https://ftp.ncbi.nlm.nih.gov/pubmed/"
_LINK = re.compile(
    r"""href=["']?([^"'\s>]+)(.*?)(?=href=|</(?:pre|table|ul|body)|\Z)""", re.IGNORECASE | re.DOTALL
)
_INDEX = re.compile(r"index of|directory listing|parent directory", re.IGNORECASE)
_MD5 = re.compile(r"\s*(?:MD5 ?\(.*\) ?= ?)?([0-9a-f]{32})(?:\s.*)?", re.IGNORECASE | re.DOTALL)
_MOST_PAGE_BYTES = 2**24
_MOST_FILE_BYTES = 2**32


class FeedError(LitsiftError):
    """The feed failed this time. `wait` is how long it asked to be left alone."""

    def __init__(self, message: str, *, wait: float = 0) -> None:
        super().__init__(message)
        self.wait = wait


class NotReadyError(LitsiftError):
    """The file is still being put in place."""


@dataclass(frozen=True)
class Listed:
    """A file in a feed."""

    serial: Serial
    folder: str
    name: str
    stamp: str
    """Changes when the file or its checksum does. Empty if the listing shows neither date nor size."""


class Source(ABC):
    """A feed with `baseline/` and `updatefiles/`, or one flat folder of update files."""

    poll_seconds: float
    checksums_required: bool

    def list(self) -> dict[Serial, Listed]:
        """Every file with an NLM name."""
        if (updates := self._stamps("updatefiles/")) is not None:
            folders = {"baseline/": self._stamps("baseline/") or {}, "updatefiles/": updates}
        elif (flat := self._stamps("")) is None:
            raise FeedError(f"{self} does not exist. Check the feed's address.")
        elif {"baseline", "updatefiles"} & set(flat):
            raise FeedError(f"{self} has no readable updatefiles folder.")
        else:
            folders = {"": flat}
        return {
            serial: Listed(serial, folder, name, f"{stamp} {stamps.get(f'{name}.md5', '')}".strip())
            for folder, stamps in folders.items()
            for name, stamp in sorted(stamps.items())
            if (serial := Serial.of(name))
        }

    def md5(self, listed: Listed) -> str | None:
        """The published checksum. Only a folder may have none."""
        text = self._text(f"{listed.folder}{listed.name}.md5")
        if text is None and not self.checksums_required:
            return None
        if not text:
            raise NotReadyError(f"{listed.name} has no .md5 yet.")
        if not (match := _MD5.fullmatch(text)):
            raise FeedError(f"{listed.name}.md5 does not hold a checksum.")
        return match[1].lower()

    @abstractmethod
    def chunks(self, listed: Listed) -> Iterator[bytes]:
        """The file's bytes."""

    @abstractmethod
    def verify(self, listed: Listed, copy: Path, *, expected: str | None, found: str) -> None:
        """Raise unless the copy is the whole file."""

    def close(self) -> None:  # noqa: B027  A folder holds no connection.
        """Disconnect."""

    @abstractmethod
    def _stamps(self, folder: str) -> dict[str, str] | None:
        """The stamp of each name in a folder; None if there is no such folder."""

    @abstractmethod
    def _text(self, path: str) -> str | None:
        """A small file; None if there is no such file."""


class Folder(Source):
    """A watched folder."""

    poll_seconds = 5
    checksums_required = False

    def __init__(self, root: Path) -> None:
        self._root = root

    def __str__(self) -> str:
        return str(self._root)

    def chunks(self, listed: Listed) -> Iterator[bytes]:
        try:
            yield from spool.chunks_of(self._root / listed.folder / listed.name)
        except FileNotFoundError:
            raise NotReadyError(f"{listed.name} went away.") from None

    def verify(self, listed: Listed, copy: Path, *, expected: str | None, found: str) -> None:
        if expected not in (None, found):
            raise NotReadyError(f"{listed.name} does not match its .md5; it may be half copied.")
        if expected is None:
            try:
                deque(read(copy, name=listed.name), maxlen=0)
            except InputError as error:
                raise NotReadyError(f"{error} It may be half copied.") from None

    def _stamps(self, folder: str) -> dict[str, str] | None:
        if not (self._root / folder).is_dir():
            return None
        shown = (path for path in (self._root / folder).iterdir() if path.name[0] != "." and path.exists())
        return {path.name: f"{(stat := path.stat()).st_size} {stat.st_mtime_ns}" for path in shown}

    def _text(self, path: str) -> str | None:
        file = self._root / path
        return file.read_text(encoding="utf-8-sig", errors="replace") if file.exists() else None


class Listing(Source):
    """NLM's server or a mirror. Only names are taken from its pages: no link is followed."""

    poll_seconds = 900
    checksums_required = True

    def __init__(self, url: str) -> None:
        # A server that calls a .gz file's compression its "encoding" must not have it undone.
        headers = {"user-agent": "litsift", "accept-encoding": "identity"}
        self._client = httpx.Client(base_url=url, timeout=60, follow_redirects=True, headers=headers)

    def __str__(self) -> str:
        return str(self._client.base_url.copy_with(userinfo=b""))

    def chunks(self, listed: Listed) -> Iterator[bytes]:
        try:
            yield from self._get(listed.folder + listed.name, _MOST_FILE_BYTES)
        except FileNotFoundError:
            raise FeedError(f"{listed.name} is listed, but the server has no such file.") from None

    def verify(self, listed: Listed, copy: Path, *, expected: str | None, found: str) -> None:
        if expected != found:
            raise FeedError(f"{listed.name} does not match its .md5.")

    def close(self) -> None:
        self._client.close()

    def _stamps(self, folder: str) -> dict[str, str] | None:
        if (page := self._text(folder)) is None:
            return None
        stamps = {}
        for link, after in _LINK.findall(page):
            name = unquote(html.unescape(link)).rstrip("/").rpartition("/")[2]
            stamps[name] = " ".join(re.sub(r"<[^>]*>?", " ", after.partition("</a>")[2]).split())
        # An error page taken for an empty feed would make every file look new at the next poll.
        if not any(map(Serial.of, stamps)) and not _INDEX.search(page):
            raise FeedError(f"{self}{folder} answered with a page that is not a listing of files.")
        return stamps

    def _text(self, path: str) -> str | None:
        try:
            return b"".join(self._get(path, _MOST_PAGE_BYTES)).decode("utf-8-sig", errors="replace")
        except FileNotFoundError:
            return None

    def _get(self, path: str, limit: int) -> Iterator[bytes]:
        try:
            with self._client.stream("GET", path) as reply:
                if reply.status_code == httpx.codes.NOT_FOUND:
                    raise FileNotFoundError
                if reply.status_code != httpx.codes.OK:
                    asked = reply.headers.get("retry-after", "")
                    wait = float(asked) if asked.isdecimal() else 0
                    raise FeedError(f"{self}{path} answered with status {reply.status_code}.", wait=wait)
                for chunk in reply.iter_raw():
                    if reply.num_bytes_downloaded > limit:
                        raise FeedError(f"{self}{path} is larger than the limit of {limit >> 20:,} MB.")
                    yield chunk
        except httpx.HTTPError as error:
            raise FeedError(f"{self}{path} could not be fetched: {error}.") from error


def open_source(feed: str) -> Source:
    """`nlm`, a URL or a folder."""
    if feed == "nlm":
        return Listing(NLM)
    if feed.lower().startswith(("http://", "https://")):
        try:
            return Listing(feed)
        except httpx.InvalidURL as error:
            raise LitsiftError(f"The feed's URL is not valid: {error}") from None
    if "://" in feed:
        raise LitsiftError("A feed is `nlm`, a folder, or a URL that starts with https:// or http://.")
    return Folder(Path(feed).expanduser().absolute())
