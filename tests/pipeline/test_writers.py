import io
import json
from dataclasses import replace

import pytest
from bioc import biocjson, biocxml, pubtator

from litsift.pipeline.readers import read_any
from litsift.pipeline.writers import Tagged, write
from litsift.schemas.annotations import Entity, Method, Span
from litsift.schemas.articles import Article, Passage
from litsift.schemas.records import Record

RECORD = Record(pmid="1", title="α\tABC1 <&> |t|\r\n𝛃", abstract="\x00\x0b\u2028\ud800 R17H by two\nhybrid.")
ARTICLE = Article(
    "PMC2",
    (
        Passage("title", "", 2, "On ABC1"),
        Passage("heading", "Results", 9, "Results"),
        Passage("paragraph", "Results", 30, "R17H by two hybrid."),
        Passage("reference", "", 50, "A book."),
    ),
)


def tagged(source, gene, variant):
    entities = [
        Entity("gene", "ABC1", gene, gene + 4, id="19"),
        Entity("variant", "R17H", variant, variant + 4, normal_form="p.Arg17His"),
    ]
    named = Method("MI:0018", "two hybrid", 0.9, Span(variant + 8, variant + 18))
    return Tagged(source, entities, [named, Method("MI:0096", "pull down", 0.3)])


TAGGED = [tagged(RECORD, 2, RECORD.text.index("R17H")), tagged(ARTICLE, 5, 30)]
EXPECTED = [("ABC1", "Gene", "19"), ("R17H", "Variant", "p.Arg17His"), ("two hybrid", "Method", "MI:0018")]
LOADERS = {"bioc-xml": biocxml.loads, "bioc-json": biocjson.loads}


def written(items, format):
    write(items, format, out := io.StringIO())
    return out.getvalue().encode().decode()


def test_json_lines_hold_every_field():
    row = json.loads(written(TAGGED, "jsonl").splitlines()[1])
    gene = {"type": "gene", "text": "ABC1", "start": 5, "end": 9, "id": "19", "normal_form": None}
    assert (row["pmid"], row["entities"][0]) == ("PMC2", gene)
    assert [method["span"] for method in row["methods"]] == [{"start": 38, "end": 48}, None]


def test_pubtator_offsets_slice_the_text_that_is_read_back():
    documents = pubtator.loads(written(TAGGED, "pubtator"))
    assert [document.pmid for document in documents] == ["1", "PMC2"]
    for document in documents:
        text = f"{document.title} {document.abstract}"
        assert [(text[a.start : a.end], a.type, a.id) for a in document.annotations] == EXPECTED
        assert [a.text for a in document.annotations] == [each[0] for each in EXPECTED]


@pytest.mark.parametrize("format", LOADERS)
def test_bioc_offsets_slice_the_passages_that_are_read_back(format):
    documents = LOADERS[format](written(TAGGED, format)).documents
    assert [document.id for document in documents] == ["1", "PMC2"]
    for document in documents:
        found = []
        for passage, each in ((p, a) for p in document.passages for a in p.annotations):
            start, infons = each.total_span.offset - passage.offset, each.infons
            assert passage.text[start : start + each.total_span.length] == each.text
            found.append((each.text, infons["type"], infons.get("identifier") or infons["normal_form"]))
        assert found == EXPECTED
        assert document.infons["methods"] == "MI:0018;MI:0096"


@pytest.mark.parametrize("format", LOADERS)
def test_bioc_output_reads_back_as_the_same_unlabelled_article(format, tmp_path):
    (path := tmp_path / "out").write_text(written(TAGGED[1:], format))
    (article,) = read_any(path)
    assert replace(article, passages=article.passages[:3]) == replace(ARTICLE, passages=ARTICLE.passages[:3])
    assert article.passages[3].kind == "reference"


@pytest.mark.parametrize("format", LOADERS)
def test_nothing_to_write_is_an_empty_collection(format):
    assert LOADERS[format](written([], format)).documents == []


@pytest.mark.parametrize("format", ["jsonl", "pubtator", *LOADERS])
def test_item_is_written_before_the_next_is_asked_for(format):
    out = io.StringIO()

    def items():
        yield TAGGED[1]
        assert "PMC2" in out.getvalue()
        yield Tagged(Article("3", ()), [], [])

    write(items(), format, out)
