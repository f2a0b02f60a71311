import pytest

from litsift.schemas.records import Deletion, Record
from tests.pipeline.readers.invented import abstract, article, article_set, history, ids

BOOK = """<PubmedBookArticle><BookDocument><PMID Version="1">7</PMID>
<Book><BookTitle>On <i>Yeast</i></BookTitle>
<PubDate><Year>1997</Year></PubDate><ELocationID EIdType="doi">10.0/book</ELocationID></Book>{}
<Language>eng</Language><PublicationType>Review</PublicationType></BookDocument></PubmedBookArticle>"""


@pytest.fixture
def record(load):
    return lambda **parts: load(article_set(article(**parts)))[0]


def types(name):
    return f"<PublicationTypeList><PublicationType>{name}</PublicationType></PublicationTypeList>"


def link(kind):
    comment = f'<CommentsCorrections RefType="{kind}"><PMID Version="3">99</PMID></CommentsCorrections>'
    return f"<CommentsCorrectionsList>{comment}</CommentsCorrectionsList>"


def test_every_field_is_read(record):
    heading = "<DescriptorName>Actins</DescriptorName><QualifierName>genetics</QualifierName>"
    assert record(
        pmid="0042",
        version=2,
        body=abstract("It does.") + "<Language>eng</Language><Language>fre</Language>" + types("Letter"),
        citation=f"<MeshHeadingList><MeshHeading>{heading}</MeshHeading></MeshHeadingList>",
        data=history(received=(2019, 1, 1), entrez=(2020, 3, 4)) + ids(doi="10.0/own", pmc="PMC5"),
    ) == Record(
        pmid="42",
        version=2,
        title="A binds B.",
        abstract="It does.",
        doi="10.0/own",
        pmcid="PMC5",
        year=2020,
        entered="2020-03-04",
        journal="Invented Letters",
        languages=("eng", "fre"),
        publication_types=("Letter",),
        mesh=("Actins",),
    )


def test_structured_abstract_keeps_every_section_in_order_with_its_label(record):
    body = """<Abstract><AbstractText Label="UNLABELLED">First.</AbstractText><AbstractText/>
    <AbstractText Label="METHODS"><i>Second</i>.</AbstractText>
    <AbstractText Label="Results:">Third.</AbstractText>
    <CopyrightInformation>Ours.</CopyrightInformation></Abstract>"""
    assert record(body=body).abstract == "First. METHODS: Second. Results: Third."


def test_other_abstract_serves_only_when_there_is_no_other_and_english_comes_first(record):
    others = abstract("Oui.", "OtherAbstract", 'Language="fre"') + abstract("Yes.", "OtherAbstract")
    assert record(citation=others).abstract == "Yes."
    assert record(citation=others, body=abstract("")).abstract == "Yes."
    assert record(citation=others, body=abstract("Own.")).abstract == "Own."


@pytest.mark.parametrize(
    ("title", "expected"), [("", "Titre"), ("[Not Available].", "Titre"), ("[Own].", "[Own].")]
)
def test_vernacular_title_stands_in_for_a_missing_title(record, title, expected):
    assert record(title=title, body="<VernacularTitle>Titre</VernacularTitle>").title == expected


def test_record_without_abstract_or_any_text_is_still_read(record):
    assert record().text == "A binds B. "
    assert record(title="").text == " "


def test_identifiers_of_references_and_comments_are_never_the_records_own(record):
    cited = f"<Reference>{ids(pubmed=98, doi='10.0/cited', pmc='PMC9')}</Reference>"
    found = record(citation=link("CommentOn"), data=f"<ReferenceList>{cited}</ReferenceList>")
    assert (found.pmid, found.version, found.doi, found.pmcid) == ("1", 1, None, None)


def test_record_without_its_own_pmid_is_refused(refusal):
    broken = article(citation=link("CommentOn")).replace('<PMID Version="1">1</PMID>', "")
    assert "without a PMID (after 1 record)" in refusal(article_set(article(), broken, article()))


def test_doi_is_also_taken_from_a_valid_location(record):
    body = """<ELocationID EIdType="pii">e1</ELocationID>
    <ELocationID EIdType="doi" ValidYN="N">10.0/x</ELocationID>
    <ELocationID EIdType="doi">10.0/located</ELocationID>"""
    assert record(body=body).doi == "10.0/located"


@pytest.mark.parametrize(
    ("date", "year"), [("Summer 2016", 2016), ("1998 Dec-1999 Jan", 1998), ("99999", None)]
)
def test_year_is_found_in_a_medline_date(record, date, year):
    assert record(date=f"<MedlineDate>{date}</MedlineDate>").year == year


def test_impossible_entry_date_gives_way_to_the_next_or_none(record):
    assert record(data=history(entrez=(2021, 2, 30), pubmed=(2021, 3, 1))).entered == "2021-03-01"
    assert record(data=history(entrez=(10**20, 1, 1))).entered is None


def test_versions_and_deletions_come_in_file_order(load):
    deletions = '<DeleteCitation><PMID Version="2">1</PMID><PMID>8</PMID></DeleteCitation>'
    *records, one, every = load(article_set(article(version=2), article(), deletions))
    assert [record.version for record in records] == [2, 1]
    assert (one, every) == (Deletion(pmid="1", version=2), Deletion(pmid="8"))


def test_book_and_chapter_are_read(load):
    chapter = "<ArticleTitle>Budding</ArticleTitle>" + abstract("Buds.")
    book, chapter = load(article_set(BOOK.format(""), BOOK.format(chapter)))
    assert (book.title, book.year, book.doi, book.publication_types) == (
        "On Yeast",
        1997,
        "10.0/book",
        ("Review",),
    )
    assert (chapter.text, chapter.journal, chapter.doi) == ("Budding Buds.", "On Yeast", None)


def test_older_medline_citation_set_is_read(load):
    record, deletion = load(
        """<MedlineCitationSet><MedlineCitation><PMID>5</PMID>
        <DateCreated><Year>2001</Year><Month>02</Month><Day>03</Day></DateCreated>
        <Article><ArticleTitle>Old.</ArticleTitle></Article></MedlineCitation>
        <DeleteCitation><PMID>6</PMID></DeleteCitation></MedlineCitationSet>"""
    )
    assert (record, deletion) == (Record(pmid="5", title="Old.", entered="2001-02-03"), Deletion(pmid="6"))


@pytest.mark.parametrize(
    ("parts", "retraction"),
    [
        ({"body": types("Retracted Publication")}, "retracted"),
        ({"citation": link("RetractionIn")}, "retracted"),
        ({"body": types("Retraction of Publication")}, "notice"),
        ({"body": types("Retraction Notice")}, "notice"),
        ({"citation": link("RetractionOf")}, "notice"),
        ({"citation": link("ErratumIn")}, None),
        ({"citation": link("RetractedandRepublishedFrom")}, None),
    ],
)
def test_retracted_paper_is_told_from_its_notice(record, parts, retraction):
    assert record(**parts).retraction == retraction


@pytest.mark.parametrize(
    "parts",
    [{"pmid": p} for p in ("", 0, -1, "1e3", "١٢", 10**15)] + [{"version": v} for v in (0, "x", 10_000)],
)
def test_pmid_or_version_out_of_range_is_refused(refusal, parts):
    assert "where a" in refusal(article_set(article(**parts)))


def test_nothing_unexpected_in_a_set_is_passed_over(refusal):
    assert "<Surprise> where a record belongs" in refusal(article_set(article(), "<Surprise/>"))
    merged = (article(1) + article(2)).replace("</PubmedArticle>\n<PubmedArticle>", "")
    assert "two citations" in refusal(article_set(merged))
