import subprocess
import sys

import pytest

from litsift.pipeline.bundle import SHIPPED
from litsift.pipeline.errors import BundleError
from litsift.pipeline.methods.finder import MethodFinder
from litsift.pipeline.methods.model import FILES
from litsift.pipeline.methods.paper import body
from litsift.schemas.articles import Article, Passage
from litsift.schemas.records import Record

TITLE = "The kinase ABC1 interacts with the adaptor DEF2."
LEAD = "The N-terminal domain of ABC1 binds DEF2, and the two proteins form a complex."
TRIAL = "We randomised 412 patients with stroke to aspirin or placebo. Outcomes were read by NMR and ELISA."


@pytest.fixture(scope="module")
def finder():
    return MethodFinder.load(SHIPPED)


@pytest.fixture
def in_article(finder, annotator):
    def in_article(*more, title=TITLE, lead=LEAD):
        parts = [("title", title), ("abstract", lead), *more]
        article = Article("1", tuple(Passage(k, "Results", 1000 * n, t) for n, (k, t) in enumerate(parts)))
        documents = annotator.annotate([Record(pmid="1", title="", abstract=p.text) for p in body(article)])
        return {method.id: method for method in finder.in_article(article, documents)}

    return in_article


@pytest.mark.parametrize(
    ("sentence", "method", "words"),
    [
        ("We found DEF2 in a yeast two-hybrid screen.", "MI:0018", "yeast two-hybrid"),
        ("Binding was measured by surface plasmon resonance.", "MI:0107", "surface plasmon resonance"),
        ("We solved the crystal structures of both complexes.", "MI:0114", "crystal structures"),
        ("GST pull-down assays confirmed it.", "MI:0096", "pull-down"),
        ("The tagged proteins were co-immunoprecipitated.", "MI:0007", "co-immunoprecipitated"),
    ],
)
def test_named_method_comes_with_its_words(finder, annotator, sentence, method, words):
    record = Record(pmid="1", title=TITLE, abstract=f"{LEAD} {sentence}")
    (methods,) = finder.in_abstracts(annotator.annotate([record]))
    span = {each.id: each.span for each in methods}[method]
    assert record.text[span.start : span.end].removeprefix("GST ") == words
    scores = [each.score for each in methods]
    assert scores == sorted(scores, reverse=True)
    assert all(type(score) is float and 0 < score == round(score, 4) <= 1 for score in scores)


def test_broad_word_supports_no_method(finder, annotator):
    record = Record(pmid="1", title=TITLE, abstract=f"{LEAD} Biophysical work shows its ubiquitination.")
    (methods,) = finder.in_abstracts(annotator.annotate([record]))
    assert {method.span for method in methods} == {None}


def test_paper_about_something_else_has_no_methods(finder, annotator, in_article):
    texts = [("Aspirin after stroke: a randomised trial.", TRIAL), ("Erratum.", ""), ("", ""), ("?", "the")]
    records = [Record(pmid="1", title=title, abstract=abstract) for title, abstract in texts]
    assert finder.in_abstracts(annotator.annotate(records)) == [()] * len(texts)
    assert not in_article(("paragraph", TRIAL), title=texts[0][0], lead=TRIAL)


def test_result_does_not_depend_on_the_batch(finder, annotator):
    documents = annotator.annotate(
        [Record(pmid="1", title=TITLE, abstract=a) for a in (LEAD, TRIAL, "By NMR.")]
    )
    assert finder.in_abstracts(documents) == [finder.in_abstracts([each])[0] for each in documents]


def test_method_counts_in_the_body_and_not_in_the_references(in_article):
    text = (
        "In a yeast two-hybrid assay, ABC1 bound DEF2. A second two-hybrid screen confirmed the interaction."
    )
    plain = ("paragraph", "The cells grew well.")
    span = in_article(plain, ("reference", "A book."), ("paragraph", text))["MI:0018"].span
    assert text[span.start - 4000 : span.end - 4000].removeprefix("yeast ") == "two-hybrid"
    assert in_article(plain, ("reference", text)) == in_article(plain)
    assert "MI:0018" not in in_article(plain)


def test_article_of_only_an_abstract_is_scored_as_its_record(finder, annotator):
    documents = annotator.annotate([Record(pmid="1", title="", abstract=f"{TITLE} {LEAD}")])
    article = Article("1", (Passage("abstract", "", 1, f"{TITLE} {LEAD}"),))
    assert finder.in_article(article, documents) == finder.in_abstracts(documents)[0] != ()


def test_article_without_passages_has_no_methods(finder):
    assert finder.in_article(Article("1", ()), []) == ()


def test_folder_without_a_model_says_how_to_get_one(tmp_path):
    with pytest.raises(BundleError, match="litsift train methods"):
        MethodFinder.load(tmp_path)


def test_shipped_model_is_small_and_credits_the_ontology():
    assert sum((SHIPPED / name).stat().st_size for name in FILES) < 3_000_000
    assert "CC BY 4.0" in (SHIPPED / "methods.json").read_text()


def test_serving_needs_no_training_library():
    code = "import sys, litsift.pipeline.methods.finder; assert not {'sklearn', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
