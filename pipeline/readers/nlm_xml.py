"""Streams the citations and deletions out of NLM's XML, holding one chunk's worth at a time."""

import re
from collections.abc import Generator, Iterator
from itertools import chain
from typing import TypeAlias

from lxml import etree
from lxml.etree import _Element as Element

from litsift.pipeline.readers.citations import to_deletion, to_record
from litsift.pipeline.readers.markup import plain_text
from litsift.pipeline.readers.refusals import (
    CONVERT,
    CORRECT,
    DISTRUST,
    DOWNLOAD,
    MAX_PROLOG,
    MAX_TAGS,
    MB,
    Refusal,
)
from litsift.schemas.records import Deletion, Record

_SETS = ("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet")
_RECORDS = ("PubmedArticle", "PubmedBookArticle", "MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_HTML = re.compile(rb"[^<]*<(!doctype )?html", re.IGNORECASE)
_OTHER_KINDS = {
    "html": "an HTML page",
    "article": "a JATS article",
    "pmc-articleset": "a set of JATS articles",
    "collection": "a BioC collection",
    "esearchresult": "an E-utilities search result, which holds no citations",
}

Parser: TypeAlias = "etree.XMLPullParser[Element]"


def read_xml(chunks: Iterator[bytes]) -> Iterator[Record | Deletion]:
    head, root = _read_to_root(chunks)
    _check_kind(root)
    # One event, for the root. Taking its finished children is quicker than an event for each.
    parser = _parser(str(root.tag))
    roots: list[Element] = []
    tags = 0
    for chunk in chain([head], chunks):
        _feed(parser, chunk)
        roots = roots[:1] + [element for _, element in parser.read_events()]
        if (yield from _take(roots[0], finished=False)):
            tags = 0
        elif (tags := tags + chunk.count(b"<") + chunk.count(b"=")) > MAX_TAGS:
            raise Refusal(f"has a record past the limit of {MAX_TAGS:,} tags and attributes", DISTRUST)
    try:
        root = parser.close()
    except etree.XMLSyntaxError:
        raise Refusal("ends early", DOWNLOAD) from None
    yield from _take(root, finished=True)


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


def _check_kind(root: Element) -> None:
    """Refuse another kind of document, and declarations that could multiply the text."""
    prolog = etree.tostring(root.getroottree()).removesuffix(etree.tostring(root))
    if b"<!ENTITY" in prolog or b"<!ATTLIST" in prolog:
        raise Refusal("declares entities or attributes of its own, which are never expanded", DISTRUST)
    if (error := root.find("ERROR")) is not None:
        raise Refusal(f"is an E-utilities error reply: {plain_text(error)!r:.200}", "Repeat the request.")
    if root.tag not in _SETS:
        tag = str(root.tag)
        kind = _OTHER_KINDS.get(tag.rpartition("}")[2].lower(), f"XML with the root <{tag:.80}>")
        raise Refusal(f"is {kind}", CONVERT)


def _take(root: Element, *, finished: bool) -> Generator[Record | Deletion, None, int]:
    """Yield, remove and count what is complete. Until the end, each last child is still being filled."""
    count = len(root) if finished else max(len(root) - 1, 0)
    for _ in range(count):
        # No name is bound to the element, so that lxml can free it without first making it a tree of its own.
        yield from _items(root[0])
        del root[0]
    if len(root) and root[0].tag in _DELETIONS and (pmids := root[0][:-1]):
        yield from map(to_deletion, pmids)
        del root[0][:-1]
        count += len(pmids)
    return count


def _items(element: Element) -> list[Record | Deletion]:
    if element.tag in _RECORDS:
        return [to_record(element)]
    if element.tag in _DELETIONS:
        return [to_deletion(pmid) for pmid in element]
    raise Refusal(f"has <{element.tag!s:.80}> where a record belongs", CORRECT)


def _malformed(message: str) -> Refusal:
    message = " ".join(message.split())
    if "Excessive depth" in message:
        return Refusal("is nested deeper than the limit of 256 levels", DISTRUST)
    if "XML_PARSE_HUGE" in message:
        return Refusal("has a text or a tag past the limit of 10 MB", DISTRUST)
    return Refusal(f"is not well-formed XML: {message:.200}", DOWNLOAD)
