import json

import pytest

from litsift.pipeline.readers import to_json
from litsift.schemas.records import Deletion, Record


def line(**fields):
    return json.dumps({"pmid": "1", "title": "T"} | fields) + "\n"


def test_printed_lines_read_back_equal(load):
    full = Record(
        pmid="9",
        version=3,
        title=" β\u2028 ",
        abstract="a\nb",
        doi="10.0/x",
        pmcid="PMC1",
        year=2020,
        entered="2020-01-02",
        journal="J",
        languages=("eng",),
        publication_types=("Retracted Publication",),
        mesh=("H(+)-K(+)-Exchanging ATPase",),
        retraction="retracted",
        label=False,
    )
    items = [full, Record(pmid="2", title=""), Deletion(pmid="3"), Deletion(pmid="4", version=2)]
    assert load("\n".join(map(to_json, items))) == items


def test_deletion_is_printed_as_deleted():
    assert json.loads(to_json(Deletion(pmid="3", version=1))) == {"pmid": "3", "deleted": True, "version": 1}


def test_lines_as_other_programs_write_them_are_read(load):
    content = '\ufeff\r\n{"PMID": 7, "Title": "T", "abstract": null, "x": [1]}\r\n \r\n'
    content += '{"pmid": 8.0, "abstract": "A", "year": NaN}'
    assert load(content) == [Record(pmid="7", title="T"), Record(pmid="8", title="", abstract="A")]


def test_text_stays_as_given_but_for_what_a_database_cannot_store(load):
    [record] = load(line(title=" <i>a</i>  b\0c\ud800d😀", journal="J\0\udc00", mesh=["M\0N"]))
    assert (record.title, record.journal, record.mesh) == (" <i>a</i>  b c\ufffdd😀", "J \ufffd", ("M N",))


def test_signed_mesh_is_reduced_to_descriptors(load):
    signed = [
        "+Actins",
        "-Brain (-drug effects; +physiology)",
        "-Amine Oxidase (Copper-Containing) (+genetics)",
    ]
    assert load(line(mesh=signed))[0].mesh == ("Actins", "Brain", "Amine Oxidase (Copper-Containing)")


def test_labels_are_read_in_each_spelling(load):
    labels = ["Yes", 1, True, "1", 1.0, "no", 0, False, "FALSE", None, ""]
    records = load("".join(line(label=label) for label in labels))
    assert [record.label for record in records] == [True] * 5 + [False] * 4 + [None] * 2


def test_retraction_follows_from_publication_types(load):
    assert load(line(publication_types=["Retracted Publication"]))[0].retraction == "retracted"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ('{"title": "T"}', 'no "pmid"'),
        ('{"pmid": 2, "text": "T"}', 'neither "title" nor "abstract"'),
        ('{"pmid": 2, "title": "cut', "not valid JSON"),
        ('{"pmid": ' + "9" * 5000 + "}", "not valid JSON"),
        ("[1]", "not a JSON object"),
        (line(pmid="PMC12"), "PMID 'PMC12'"),
        (line(pmid=True), "PMID 'True'"),
        (line(pmid=1.5), "PMID '1.5'"),
        (line(version=0), "version '0'"),
        (line(title=["T"]), "title ['T']"),
        (line(mesh="Actins"), "a list of strings"),
        (line(label="maybe"), "label 'maybe'"),
        (line(entered="01/02/2024"), "YYYY-MM-DD"),
        (line(retraction="perhaps"), "retraction 'perhaps'"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_line_is_refused_by_number_and_cause(refusal, bad, cause):
    message = refusal(line() + "\n" + bad)
    assert message.startswith("input line 3 ")
    assert cause in message


def test_line_numbers_hold_across_a_long_file(refusal):
    assert "line 9,001 " in refusal(line().replace("\n", "\r\n") * 9000 + "oops")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_refused_not_misread(refusal, encoding):
    assert "UTF-8" in refusal('{"pmid": 1, "title": "é"}'.encode(encoding))
