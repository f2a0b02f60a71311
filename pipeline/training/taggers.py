"""Trains the entity tagger and the part-of-speech tagger."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from litsift.pipeline.entities.networks import EntityNetwork, PosNetwork
from litsift.pipeline.entities.tags import ENTITY_TYPES, OUTSIDE, POS_TAGS, TAG_COUNT, entity_tags, tag
from litsift.pipeline.models.batches import Batch, Encoded, encode
from litsift.pipeline.models.encoder import Encoder, Lexicon
from litsift.pipeline.text.tokens import Tokens, split_words, tokenise
from litsift.pipeline.text.vocabulary import Vocabulary
from litsift.pipeline.training.corpora import Annotated, Corpora
from litsift.pipeline.training.loop import Schedule, fit
from litsift.schemas.annotations import EntityType
from litsift.schemas.records import Record

Kinds = Mapping[str, EntityType]
BIORED: Kinds = {
    "GeneOrGeneProduct": "gene",
    "SequenceVariant": "variant",
    "DiseaseOrPhenotypicFeature": "disease",
    "ChemicalEntity": "chemical",
    "OrganismTaxon": "species",
    "CellLine": "cell_line",
}
_GENES: Kinds = {"Gene": "gene", "FamilyName": "gene"}
_VARIANTS = (
    "AcidChange",
    "DNAAllele",
    "DNAMutation",
    "OtherMutation",
    "ProteinAllele",
    "ProteinMutation",
    "SNP",
)
_DISEASES = ("CompositeMention", "DiseaseClass", "Modifier", "SpecificDisease")
# Each style's files, and what its names for the types mean. BioRED's, the first, is served.
_STYLES: list[tuple[tuple[str, ...], Kinds]] = [
    (("BioRED_Train",) * 3, BIORED),
    (("GNormPlus_Train", "GNormPlus_Test"), _GENES),
    (("NLMgene_Train",), _GENES),
    (("tmVar3_Train", "tmVar3_Test"), dict.fromkeys(_VARIANTS, "variant")),
    (("NCBIdisease_TrainDev", "NCBIdisease_Test"), dict.fromkeys(_DISEASES, "disease")),
    (("BC5CDR_TrainDev", "BC5CDR_Test"), {"Disease": "disease", "Chemical": "chemical"}),
    (("SPECIES_Train",), {"Species": "species"}),
    (("DrugProt_Test",), {"Gene": "gene", "Chemical": "chemical"}),
]


def allowed_tags(document: Annotated, tokens: Tokens, kinds: Kinds) -> NDArray[np.bool_]:
    """Tokens × tags. A corpus that labels only some types says nothing about the others."""
    allowed = np.zeros((len(tokens.words), TAG_COUNT), dtype=bool)
    allowed[:, OUTSIDE] = True
    for kind in set(ENTITY_TYPES) - set(kinds.values()):
        allowed[:, [tag(kind, place) for place in range(4)]] = True
    taken = np.zeros(len(allowed), dtype=bool)
    for mention in sorted(document.mentions, key=lambda mention: mention.start - mention.end):
        where = np.arange(
            bisect_right(tokens.starts, mention.start) - 1, bisect_left(tokens.starts, mention.end)
        )
        if (
            mention.kind in kinds and len(where) and not taken[where].any()
        ):  # Of two that overlap, the longer.
            taken[where], allowed[where] = True, False
            allowed[where, entity_tags(kinds[mention.kind], len(where))] = True
    return allowed


def train_entities(
    corpora: Corpora, vocabulary: Vocabulary, lexicon: Lexicon, encoder: Encoder, schedule: Schedule
) -> EntityNetwork:
    """Train on every corpus, less the documents of BioRED's development set."""
    development = {document.record.pmid for document in corpora.entities("BioRED_Dev")}
    inputs, allowed, styles = [], [], []
    for style, (names, kinds) in enumerate(_STYLES):
        for document in (
            d for name in names for d in corpora.entities(name) if d.record.pmid not in development
        ):
            tokens = tokenise(document.record)
            inputs.append(encode(tokens, vocabulary))
            allowed.append(allowed_tags(document, tokens, kinds))
            styles.append(style)
    network = EntityNetwork(styles=len(_STYLES))
    network.lower.ahead, network.lower.back = encoder.ahead.lower, encoder.back.lower

    def loss(batch: Batch, rows: list[int]) -> Tensor:
        style = torch.tensor([styles[row] for row in rows], device=batch.device)
        scores: Tensor = network(lexicon(batch.features), batch, style)[batch.mask]
        possible = batch.pad([allowed[row] for row in rows])[batch.mask]
        return -scores.masked_fill(~possible, -torch.inf).logsumexp(dim=-1).mean()

    fit(network, inputs, loss, schedule)
    return network


def genia(corpora: Corpora, part: str, vocabulary: Vocabulary) -> Iterator[Encoded]:
    """GENIA's sentences, each piece of a word that we split bearing the whole word's tag."""
    index = {name: number for number, name in enumerate(POS_TAGS)}
    for line in corpora.lines(f"entities/genia-{part}.pos.xz"):
        pairs = [item.rpartition("/")[::2] for item in line.split()]
        if pairs and pairs[0][0] in ("TI", "AB"):  # MEDLINE's field names, and their dash.
            pairs = pairs[2:]
        if pairs and pairs[0][0] != "UI":
            encoded = encode(tokenise(Record(pmid="", title=" ".join(word for word, _ in pairs))), vocabulary)
            encoded.pos[:] = [index.get(name, 0) for word, name in pairs for _ in split_words(word)]
            yield encoded


def train_pos(corpora: Corpora, vocabulary: Vocabulary, lexicon: Lexicon, schedule: Schedule) -> PosNetwork:
    """Train on GENIA."""
    network = PosNetwork()

    def loss(batch: Batch, _: list[int]) -> Tensor:
        logits = network(lexicon(batch.features), batch)
        return torch.nn.functional.cross_entropy(logits[batch.mask], batch.column("pos")[batch.mask])

    fit(network, list(genia(corpora, "train", vocabulary)), loss, schedule)
    return network
