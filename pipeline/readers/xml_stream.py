"""Parses XML a chunk at a time, within the limits, and without loading a DTD or an entity."""

import re
from collections.abc import Callable, Generator, Iterator
from itertools import chain
from typing import TypeAlias, TypeVar

from lxml import etree
from lxml.etree import _Element as Element

from litsift.pipeline.readers.markup import plain_text
from litsift.pipeline.readers.refusals import DISTRUST, DOWNLOAD, MAX_PROLOG, MAX_TAGS, MB, Refusal

_HTML = re.compile(rb"[^<]*<(!doctype )?html", re.IGNORECASE)

Parser: TypeAlias = "etree.XMLPullParser[Element]"
Item = TypeVar("Item")


def open_xml(chunks: Iterator[bytes]) -> tuple[Element, Iterator[bytes]]:
    """A file's root as far as its first bytes go, and all its chunks again."""
    head, root = _read_to_root(chunks)
    prolog = etree.tostring(root.getroottree()).removesuffix(etree.tostring(root))
    if b"<!ENTITY" in prolog or b"<!ATTLIST" in prolog:  # They could multiply the text.
        raise Refusal("declares entities or attributes of its own, which are never expanded", DISTRUST)
    if (error := root.find("ERROR")) is not None:
        raise Refusal(f"is an E-utilities error reply: {plain_text(error)!r:.200}", "Repeat the request.")
    return root, chain([head], chunks)


def local_name(element: Element) -> str:
    """An element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def stream(
    root: Element, chunks: Iterator[bytes], take: Callable[[Element, bool], Generator[Item, None, int]]
) -> Iterator[Item]:
    """After each chunk, `take(root, finished)` yields, removes and counts what is complete."""
    # One event, for the root. Taking its finished children is quicker than an event for each.
    parser = _parser(str(root.tag))
    roots: list[Element] = []
    tags = 0
    for chunk in chunks:
        _feed(parser, chunk)
        roots = roots[:1] + [element for _, element in parser.read_events()]
        if (yield from take(roots[0], False)):
            tags = 0
        elif (tags := tags + chunk.count(b"<") + chunk.count(b"=")) > MAX_TAGS:
            raise Refusal(f"has a record past the limit of {MAX_TAGS:,} tags and attributes", DISTRUST)
    try:
        root = parser.close()
    except etree.XMLSyntaxError:
        raise Refusal("ends early", DOWNLOAD) from None
    yield from take(root, True)


def _parser(tag: str | None) -> Parser:
    # Two tempting options are traps: resolve_entities=False passes over an undefined entity in silence,
    # and collect_ids=False makes libxml2 load the DTD.
    return etree.XMLPullParser(
        events=("start",),
        tag=tag,
        load_dtd=False,
        no_network=True,
        resolve_entities="internal",
        huge_tree=False,
        remove_comments=True,
        remove_pis=True,
    )


def _feed(parser: Parser, chunk: bytes) -> None:
    try:
        parser.feed(chunk)
    except etree.XMLSyntaxError as error:
        raise _malformed(error.msg) from None
    for entry in parser.feed_error_log.filter_from_errors():  # libxml2 reads on after some errors.
        raise _malformed(f"{entry.message}, line {entry.line}")


def _read_to_root(chunks: Iterator[bytes]) -> tuple[bytes, Element]:
    """The file's first bytes, and its root as far as they go."""
    parser = _parser(None)
    head = b""
    for chunk in chunks:
        head += chunk
        if _HTML.match(head):  # Told before parsing, as few pages are well-formed.
            raise Refusal("is an HTML page", DOWNLOAD)
        fault = None
        try:
            _feed(parser, chunk)
        except Refusal as refusal:
            fault = refusal
        for _, root in parser.read_events():  # The kind of file says more than a fault further on.
            return head, root
        if fault:
            raise fault
        if len(head) > MAX_PROLOG:
            raise Refusal(f"has no root element within the limit of {MAX_PROLOG // MB} MB", DISTRUST)
    raise Refusal("ends early", DOWNLOAD)


def _malformed(message: str) -> Refusal:
    message = " ".join(message.split())
    if "Excessive depth" in message:
        return Refusal("is nested deeper than the limit of 256 levels", DISTRUST)
    if "XML_PARSE_HUGE" in message:
        return Refusal("has a text or a tag past the limit of 10 MB", DISTRUST)
    return Refusal(f"is not well-formed XML: {message:.200}", DOWNLOAD)
