import gzip
import json
import subprocess
import sys

import pytest

from litsift.pipeline.readers.refusals import MAX_LINE, MAX_TAGS, MAX_TEXT, MB
from tests.pipeline.readers.invented import abstract, article, article_set

START = b"<PubmedArticleSet>"
# The kernel's own high-water mark: getrusage would start from the parent's.
PEAK = """
import pathlib, sys
from litsift.pipeline.readers import read
print(sum(1 for _ in read(pathlib.Path(sys.argv[1]))))
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def bomb(start, unit, times):
    return gzip.compress(start) + gzip.compress(unit) * times


def test_dtd_is_never_loaded(load, tmp_path):
    (tmp_path / "broken.dtd").write_text("<!this would stop the parser")
    doctype = f'<!DOCTYPE PubmedArticleSet SYSTEM "{tmp_path / "broken.dtd"}">'
    assert len(load(article_set(article(), doctype=doctype))) == 1


@pytest.mark.parametrize("declaration", ['<!ENTITY e SYSTEM "{}">', '<!ENTITY % p SYSTEM "{}"> %p;'])
def test_external_entity_is_never_read(refusal, tmp_path, declaration):
    (tmp_path / "private").write_text("<private")
    doctype = f"<!DOCTYPE PubmedArticleSet [{declaration.format(tmp_path / 'private')}]>"
    assert "declares entities" in refusal(article_set(article(title="&e;"), doctype=doctype))


@pytest.mark.parametrize("padding", [0, 200_000])
def test_entity_expansion_is_refused(refusal, padding):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    doctype = f'<!DOCTYPE PubmedArticleSet [{" " * padding}<!ENTITY e0 "ha">{entities}]>'
    assert "declares entities" in refusal(article_set(article(title="&e10;"), doctype=doctype))


def test_attribute_defaults_are_refused(refusal):
    doctype = '<!DOCTYPE PubmedArticleSet [<!ATTLIST AbstractText Label CDATA "again">]>'
    assert "declares entities or attributes" in refusal(article_set(article(), doctype=doctype))


def test_deep_nesting_is_refused(refusal, load):
    def nested(depth):
        return article_set(article(title="<i>" * depth + "T" + "</i>" * depth))

    assert load(nested(240))[0].title == "T"
    assert "256 levels" in refusal(nested(10_000))
    assert "nested too deeply" in refusal('{"pmid": ' + "[" * 100_000)


@pytest.mark.parametrize(
    ("start", "unit", "cause"),
    [
        (b"", b" ", "limit of 32 MB"),
        (START, b" ", "limit of 10 MB"),
        (START, b"<!--" + b"x" * 1000 + b"-->", "limit of 32 MB"),
        (START + b"<PubmedArticle>", b"<a/>", f"limit of {MAX_TAGS:,} tags"),
        (b"<!DOCTYPE a [", b" ", "no root element"),
        (START, article(data="x" * MB).encode(), "decompression bomb"),
        (b'{"title": "', b"x", f"limit of {MAX_LINE // MB} MB"),
        (b'{"pmid": 1, "title": "T"}', b"\n", "limit of 32 MB"),
    ],
    ids=lambda value: str(value[:24]),
)
def test_gigabytes_of_filler_are_refused_near_their_start(refusal, start, unit, cause):
    assert cause in refusal(bomb(start, unit * (MB // len(unit) + 1), 4000))


def test_text_past_the_limit_is_refused_by_pmid(refusal, load):
    assert load(article_set(article(title="T", body=abstract("x" * (MAX_TEXT - 1)))))
    assert "characters in PMID 7" in refusal(article_set(article(7, body=abstract("x" * MAX_TEXT))))
    assert "characters in PMID 7" in refusal(
        json.dumps({"pmid": 7, "title": "T", "abstract": "x" * MAX_TEXT})
    )


def test_record_with_many_thousand_authors_is_read(load):
    author = (
        f'<Author ValidYN="Y"><LastName>N</LastName><Affiliation>{"Institute " * 30}</Affiliation></Author>'
    )
    assert len(load(article_set(article(body=f"<AuthorList>{author * 20_000}</AuthorList>"), article()))) == 2


def test_many_identical_records_are_no_bomb(load):
    content = bomb(START, article(data="x" * 20_000).encode() * 100, 60) + gzip.compress(
        b"</PubmedArticleSet>"
    )
    assert len(load(content)) == 6000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_does_not_grow_with_records_or_deletions(tmp_path):
    def peak(count):
        deletions = '<PMID Version="1">5</PMID>' * count * 10
        (tmp_path / "f").write_text(
            article_set(article() * count, f"<DeleteCitation>{deletions}</DeleteCitation>")
        )
        items, kilobytes = subprocess.check_output([sys.executable, "-c", PEAK, tmp_path / "f"]).split()
        assert int(items) == count * 11
        return int(kilobytes)

    assert peak(10_000) < peak(1000) * 1.2
