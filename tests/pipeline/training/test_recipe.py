"""Trains everything on a few records, then uses and measures what came out."""

import json
import math
from contextlib import closing

import pytest
from transformers import BertConfig, BertModel, BertTokenizerFast

from litsift.pipeline.bundle import Bundle
from litsift.pipeline.evaluation import luo_tables
from litsift.pipeline.evaluation.wang_tables import WangTables
from litsift.pipeline.training import luo
from litsift.pipeline.training.corpora import Corpora
from litsift.pipeline.training.workshop import Workshop
from tests.support.site import ROOT, Site

pytestmark = pytest.mark.xdist_group("recipe")


@pytest.fixture(scope="module")
def trained(small_data, tmp_path_factory):
    """A site whose bundle `litsift train` built, with a tiny untrained BERT as its transformer."""
    folder = tmp_path_factory.mktemp("trained")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "protein", "binds", "the"]
    BertTokenizerFast(vocab={piece: index for index, piece in enumerate(pieces)}).save_pretrained(
        folder / "bert"
    )
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    BertModel(BertConfig(vocab_size=len(pieces), max_position_embeddings=32, **sizes)).save_pretrained(
        folder / "bert"
    )
    with closing(Site(folder, trained=True)) as site:
        options = ["--data", small_data, "--work", folder / "work", "--out", folder / "out", "--effort", 0.01]
        site.run("train", "bundle", *options, "--encoder", folder / "bert")
        site.settings["bundle"] = folder / "out"
        yield site


@pytest.fixture(scope="module")
def workshop(trained, small_data):
    return Workshop(Corpora(small_data), trained.folder / "work", effort=0.01)


def test_trained_bundle_has_the_shipped_members_and_a_transformer_and_scores(trained):
    built, shipped = Bundle.open(trained.settings["bundle"]), Bundle.open()
    assert [*shipped.members.values(), "transformer"] == list(built.members.values())
    assert set(shipped.members) < set(built.members)
    assert any(name.startswith("transformer") for name in built.topics["ppim"].regressions[0].weights)
    rows = trained.lines("score", "--no-screen", ROOT / "examples/update.xml")
    assert len({row["scores"]["ppi"] for row in rows}) > 1
    assert all(0 <= score <= 1 for row in rows for score in row["scores"].values())


def test_evaluate_gives_figures_a_comparison_plots_and_an_export(trained, small_data, tmp_path):
    outputs = [
        "--plots",
        tmp_path,
        "--bioc",
        tmp_path / "bioc.json",
        "--against",
        Bundle.open().folder,
        "--json",
    ]
    *rows, volume, test = trained.lines("evaluate", "benchmark", "bc6pm", "--data", small_data, *outputs)
    recalls = [row["figures"]["recall"] for row in rows[:3]]
    assert recalls == sorted(recalls, reverse=True)
    assert rows[3]["figures"]["average_precision"] > rows[1]["figures"]["average_precision"]
    assert 0 <= test["mcnemar"]["p"] <= 1
    assert len(json.loads((tmp_path / "bioc.json").read_text())["documents"]) == volume["records"]
    assert {path.name for path in tmp_path.glob("*.png")} == {
        "ppim-precision-recall.png",
        "ppim-calibration.png",
    }


def test_evaluate_refuses_records_without_labels(trained):
    done = trained.run("evaluate", "labelled", "--topic", "ppi", ROOT / "examples/update.xml", code=1)
    assert 'no "label", such as PMID 900000001' in done.stderr


def test_every_variant_of_luos_tables_runs(workshop):
    assert None in dict(luo_tables.table(workshop, 2, train=False)).values()
    for number, count in ((2, 15), (3, 6), (4, 40), (5, 9)):
        rows = dict(luo_tables.table(workshop, number, train=True))
        assert len(rows) == count
        assert all(math.isfinite(figure) for row in rows.values() for figure in row.figures().values())
        assert number == 5 or len({row.scores.tobytes() for row in rows.values()}) == count


def test_static_module_stays_as_it_was_trained_and_a_tuned_one_moves(workshop):
    def weights(module):
        return module.state_dict()["dense.weight"]

    first = weights(luo.network(workshop, luo.PPI_MODULE).body)
    static, tuned = (
        weights(luo.network(workshop, luo.Variant("cnn", how)).module) for how in ("static", "tuned")
    )
    assert (static.equal(first), tuned.equal(first)) == (True, False)


def test_every_row_of_wangs_tables_runs_and_words_beat_chance(workshop):
    tables = WangTables(workshop)
    rows = {(number, name): row for number in (4, 5, 9, 10) for name, row in tables.table(number)}
    assert len(rows) == 3 + 4 + 7 + 7
    assert rows[10, "B"].figures()["average_precision"] > 1.5 * rows[10, "B"].labels.mean()
    assert rows[9, "BNCM"].figures() == rows[5, "SVM, MeSH tree"].figures()
