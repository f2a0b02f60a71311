import gzip
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from litsift.pipeline.entities.genes import FILE, GeneNames
from litsift.pipeline.entities.refining import refine
from litsift.pipeline.entities.variants import normal_form
from litsift.pipeline.training.genes import build_genes
from litsift.schemas.annotations import Entity

COLUMNS = "#tax_id GeneID Symbol Symbol_from_nomenclature_authority type_of_gene"
COLUMNS += " Synonyms description Other_designations"
INVENTED_GENES = [
    ("9606", "1", "ZORB1", "ZORB1", "protein-coding", "p99|SHARED1|ZRB", "zorbin alpha", "-"),
    ("9606", "2", "QUIL2", "QUIL2", "protein-coding", "SHARED1|ZORB1", "shared ring protein 1", "-"),
    ("10090", "3", "Marl3", "Marl3", "protein-coding", "-", "marlin", "-"),
]


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    (folder / "info.gz").write_bytes(
        gzip.compress("\n".join(map("\t".join, [COLUMNS.split(), *INVENTED_GENES])).encode())
    )
    build_genes(folder / "info.gz", folder / FILE)
    genes = GeneNames(folder)

    def found(text, **tagged):
        """Refine a text in which the tagger found the first use of each of some names."""
        spans = sorted((text.index(name), name, kind) for kind, names in tagged.items() for name in names)
        entities = refine(text, [Entity(kind, name, at, at + len(name)) for at, name, kind in spans], genes)
        assert all(text[entity.start : entity.end] == entity.text for entity in entities)
        assert all(first.end <= second.start for first, second in pairwise(entities))
        return [(entity.type, entity.text, entity.id or entity.normal_form) for entity in entities]

    return found


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        *(
            (form, "p.Arg175His")
            for form in ("p.Arg175His", "Arg-175 to His", "p.R175H", "p.(Arg175His)", "Arg175→His")
        ),
        ("arginine 175 to histidine", "p.Arg175His"),
        ("Trp53Ter", "p.Trp53Ter"),
        ("c.524G>A", "c.524G>A"),
        ("c.88+2 T --> G", "c.88+2T>G"),
        ("rs28934578", "rs28934578"),
        ("ΔF508", None),
        ("c.35delG", None),
        ("p.Gly12ValfsX2", None),
        ("-924 A/G", None),
    ],
)
def test_variant_is_found_as_written_even_if_the_tagger_misses_it(found, written, normal):
    assert found(f"We saw ({written}), twice.") == [("variant", written, normal)]


def test_short_form_is_left_to_the_tagger_and_normalised_only_if_it_is_plainly_a_protein(found):
    assert found("T47D, R175H and C677T", variant=["R175H", "C677T"]) == [
        ("variant", "R175H", "p.Arg175His"),
        ("variant", "C677T", None),
    ]
    assert normal_form("R213X") == "p.Arg213Ter"


def test_name_found_once_is_found_throughout_with_the_type_of_its_long_form(found):
    text = "Zorb fever (ZF) spreads. ZF, not ZFX, and Zorb fever."
    assert [
        name for kind, name, _ in found(text, disease=["Zorb fever"], gene=["ZF"]) if kind == "disease"
    ] == [*("Zorb fever", "ZF", "ZF", "Zorb fever")]


def test_official_symbol_is_a_gene_and_a_name_before_cells_is_a_cell_line(found):
    assert found("QUIL2 in XB-77 cells") == [("gene", "QUIL2", "2"), ("cell_line", "XB-77", None)]


@pytest.mark.parametrize(
    ("name", "gene_id"),
    [("ZORB1", "1"), ("p99", "1"), ("zorbin-α", "1"), ("SHARED1", None), ("ZRB", None), ("marlin", None)],
)
def test_gene_gets_an_id_only_if_its_name_leaves_no_doubt(found, name, gene_id):
    assert found(f"In patients, {name} rose.", gene=[name], species=["patients"])[1] == (
        "gene",
        name,
        gene_id,
    )


def test_records_own_definition_settles_an_ambiguous_name(found):
    assert found("The shared ring protein 1 (SRP1) rose.", gene=["SRP1"]) == [("gene", "SRP1", "2")]


def test_gene_gets_no_id_where_another_species_may_be_meant(found):
    assert [i for *_, i in found("In mice, ZORB1 and human QUIL2 rose.", species=["mice"])] == [
        None,
        None,
        "2",
    ]
    assert [i for *_, i in found("Zorb1 binds QUIL2.", gene=["Zorb1"])] == [None, None]


pieces = [
    "Arg",
    "175",
    "His",
    "p.",
    "c.",
    "G>A",
    " to ",
    "ZORB1",
    " cells",
    "(",
    ")",
    " ",
    "-",
    "İ",
    "Δ",
    "F508",
    "ſer",
]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(pieces)).map("".join))
def test_entities_always_slice_the_text_and_never_overlap(found, text):
    assert all(name in text for _, name, _ in found(text))
