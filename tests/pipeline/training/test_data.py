import numpy as np
import pytest
import torch

from litsift.pipeline.entities.tags import OUTSIDE, SINGLE, entity_tags, tag
from litsift.pipeline.errors import InputError
from litsift.pipeline.text.tokens import tokenise
from litsift.pipeline.training import loop
from litsift.pipeline.training.corpora import Annotated, Corpora, Mention
from litsift.pipeline.training.splits import Split
from litsift.pipeline.training.taggers import allowed_tags
from litsift.pipeline.training.targets import Targets
from litsift.schemas.records import Record
from tests.pipeline.models.test_networks import batch


def pmids(*sets):
    return {record.pmid for records in sets for record in records}


def test_nothing_trained_on_is_a_test_record_nor_a_held_out_one(data_folder):
    corpora = Corpora(data_folder)
    tests = pmids(corpora.bc6pm("test"), corpora.act("test"))
    tests |= {each.record.pmid for each in corpora.entities("BioRED_Test", for_training=False)}
    assert len(tests) > 7500
    assert not tests & pmids(corpora.domain_text(), corpora.background("clinical"))
    split = Split.of(corpora)
    held_out = pmids(*vars(split.held_out).values())
    assert len(held_out) > 4000
    assert not (held_out | tests) & pmids(Targets.of(split).records)
    assert all(int(pmid) % 2 == 0 for pmid in pmids(split.train.stream, split.held_out.stream))


def test_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match=r"bc6pm-json\.zip is missing"):
        Corpora(tmp_path).bc6pm("train")


def test_corpus_of_genes_says_nothing_about_diseases():
    record = Record(pmid="1", title="IL-2 in asthma")
    allowed = allowed_tags(Annotated(record, [Mention(0, 4, "Gene")]), tokenise(record), {"Gene": "gene"})
    assert np.argwhere(allowed[:3])[:, 1].tolist() == entity_tags("gene", 3)
    assert allowed[4, [OUTSIDE, tag("disease", SINGLE), tag("gene", SINGLE)]].tolist() == [True, True, False]


def test_training_that_is_stopped_goes_on_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_CHECKPOINT_SECONDS", -1)
    records = batch(*("a " * count for count in range(12))).records
    schedule = loop.Schedule(epochs=2, rate=0.1, batch_tokens=20, checkpoint=tmp_path / "checkpoint")

    def train(stop_after=None):
        torch.manual_seed(0)
        model, steps = torch.nn.Linear(1, 1), []

        def loss(batch, _):
            if len(steps) == stop_after:
                raise KeyboardInterrupt
            steps.append(1)
            return model(batch.lengths.float()[:, None]).square().mean()

        loop.fit(model, records, loss, schedule)
        return model.weight.item(), len(steps)

    weight, steps = train()
    with pytest.raises(KeyboardInterrupt):
        train(stop_after=3)
    assert train() == (weight, steps - 3)
