"""Articles in JATS, as PMC distributes them."""

from collections.abc import Generator, Iterator

from lxml.etree import _Element as Element

from litsift.pipeline.readers.markup import plain_text
from litsift.pipeline.readers.passages import identify, lay_out
from litsift.pipeline.readers.refusals import Refusal
from litsift.pipeline.readers.xml_stream import local_name, stream
from litsift.schemas.articles import Article, Passage

JATS_ROOTS = ("article", "pmc-articleset")
_KINDS = {"caption": "caption", "table": "table", "table-wrap-foot": "table", "ref-list": "reference"}
_TEXTS = frozenset({"p", "title", "tr", "ref", "term"})
# What a paragraph may hold that is no part of its sentences.
_INSETS = frozenset(
    {"fig", "fig-group", "table-wrap", "supplementary-material", "boxed-text", "list", "def-list", "fn"}
)
_SPACED = frozenset({"td", "th", "break", "label", "disp-formula"})


def read_jats(root: Element, chunks: Iterator[bytes]) -> Iterator[Article]:
    return stream(root, chunks, _take)


def _take(root: Element, finished: bool) -> Generator[Article, None, int]:
    if local_name(root) == "article":
        if finished:
            yield _article(root)
        return 0
    count = len(root) if finished else max(len(root) - 1, 0)
    for _ in range(count):
        if local_name(root[0]) != "article":
            cause = f"has {plain_text(root[0])!r:.200} where an article belongs"
            raise Refusal(cause, "Check the ids, and repeat the request.")
        yield _article(root[0])
        del root[0]
    return count


def _article(article: Element) -> Article:
    _simplify(article)
    meta = "front/article-meta/"
    ids = {each.get("pub-id-type", ""): plain_text(each) for each in article.iterfind(meta + "article-id")}
    passages = [Passage("title", "", -1, plain_text(article.find(meta + "title-group/article-title")))]
    for abstract in article.iterfind(meta + "abstract"):
        passages += _walk(abstract, "abstract", "")
    for part in article.iterchildren("body", "floats-group", "floats-wrap", "back"):  # No peer reviews.
        passages += _walk(part, "paragraph", "")
    return Article(identify(ids), lay_out(passages))


def _simplify(article: Element) -> None:
    """Leave only what `plain_text` reads rightly."""
    for element in article.iter():
        if "MathML" not in str(element.tag):
            element.tag = local_name(element)
        if element.tag == "tex-math":  # A whole LaTeX document, beside the MathML.
            element.text = ""
        elif element.tag in _SPACED or (element.tag != "sup" and _is_citation_field(element)):
            element.tail = " " + (element.tail or "")


def _is_citation_field(element: Element) -> bool:
    parent = element.getparent()
    return parent is not None and parent.tag in ("element-citation", "citation", "name", "person-group")


def _walk(element: Element, kind: str, section: str) -> Iterator[Passage]:
    if kind != "reference":
        kind = _KINDS.get(str(element.tag), kind)
    if element.tag not in _TEXTS:
        if kind == "paragraph" and element.tag != "boxed-text":
            section = section or plain_text(element.find("title"))
        for child in element:
            yield from _walk(child, kind, section)
        return
    insets = [child for child in element if child.tag in _INSETS]
    for inset in insets:  # lxml removes an element's tail with it.
        inset.addprevious(gap := element.makeelement("span"))
        gap.text = " " + (inset.tail or "")
        element.remove(inset)
    is_heading = element.tag == "title" and kind == "paragraph"
    yield Passage("heading" if is_heading else kind, section, -1, plain_text(element))
    for inset in insets:
        yield from _walk(inset, kind, section)
