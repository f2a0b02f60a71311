import pytest

from tests.pipeline.readers.invented import abstract, article, article_set


@pytest.fixture
def text_of(load):
    def text_of(markup):
        [record] = load(article_set(article(title=markup, body=abstract(markup))))
        assert record.title == record.abstract
        return record.title

    return text_of


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("Ile<sub>105</sub>Val", "Ile105Val"),
        ("Ca<sup>2+</sup>-bound", "Ca2+-bound"),
        ("<i>E.</i> <i>coli</i> grows", "E. coli grows"),
        ("<b>a <i>b<sub>c</sub>d</i> e</b> f", "a bcd e f"),
        (
            "CD4<sup>+</sup> and Trp53<sup>-/-</sup> on the 2<sup>nd</sup> day",
            "CD4+ and Trp53-/- on the 2nd day",
        ),
        ("by <sup>13</sup>C NMR", "by 13C NMR"),
        ("a<!-- note -->b<?pi?>c <![CDATA[<d>]]> &amp; &#946;", "abc <d> & β"),
        ("\n   wrapped\n   line ", "wrapped line"),
    ],
)
def test_inline_markup_neither_adds_nor_loses_a_space(text_of, markup, text):
    assert text_of(markup) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("10<sup>4</sup> cells", "10^4 cells"),
        ("10<sup>-4</sup> and 10<sup>−4</sup>", "10^-4 and 10^−4"),
        ("10<sup>-</sup><sup>12</sup>", "10^-12"),
        ("<i>10</i><sup><i>4</i></sup>", "10^4"),
        ("SO<sub>4</sub><sup>2-</sup>", "SO4^2-"),
        ("2<sup>-ΔΔCt</sup>", "2^-ΔΔCt"),
        ("4f<sup>6</sup>5d", "4f^(6)5d"),
        ("2<sup>3<sup>4</sup></sup>", "2^3^4"),
    ],
)
def test_superscript_never_merges_into_another_number(text_of, markup, text):
    assert text_of(markup) == text


@pytest.mark.parametrize(
    ("math", "text"),
    [
        ("\n <m:msub>\n  <m:mi>K</m:mi>\n  <m:mi>d</m:mi>\n </m:msub>\n", "Kd"),
        ("<m:msup><m:mn>10</m:mn><m:mrow><m:mo>-</m:mo><m:mn>9</m:mn></m:mrow></m:msup>", "10^-9"),
        (
            "<m:mfrac><m:mn>1</m:mn><m:mrow><m:mi>n</m:mi><m:mo>+</m:mo><m:mn>2</m:mn></m:mrow></m:mfrac>",
            "1/(n+2)",
        ),
        ("<m:msqrt><m:mn>2</m:mn></m:msqrt>", "√2"),
        ("<m:mroot><m:mn>8</m:mn><m:mn>3</m:mn></m:mroot>", "8^(1/3)"),
        ("<m:mfenced><m:mn>1</m:mn><m:mn>2</m:mn></m:mfenced>", "(1,2)"),
        ("<m:mn>5</m:mn><m:mspace/><m:mtext>nM</m:mtext>", "5 nM"),
        ("<m:mmultiscripts><m:mi>N</m:mi><m:mprescripts/><m:none/><m:mn>15</m:mn></m:mmultiscripts>", "15N"),
        (r"<m:semantics><m:mi>α</m:mi><m:annotation>\alpha</m:annotation></m:semantics>", "α"),
    ],
)
def test_mathml_gives_readable_text(text_of, math, text):
    markup = f'is <m:math xmlns:m="http://www.w3.org/1998/Math/MathML">{math}</m:math>, so'
    assert text_of(markup) == f"is {text}, so"
