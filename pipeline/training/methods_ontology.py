"""Derives the ontology of methods from PSI-MI's OBO file."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from litsift.pipeline.methods.ontology import Ontology, Term
from litsift.pipeline.methods.pairing import RARE
from litsift.pipeline.methods.words import stems
from litsift.pipeline.training.corpora import Corpora

ROOT = "MI:0001"
# What authors write and PSI-MI does not list. Model-written, as is the mapping to MeSH.
_WORDINGS = {
    "MI:0004": "affinity chromatography; copurification; co-purification",
    "MI:0006": "endogenous immunoprecipitation; endogenous coimmunoprecipitation",
    "MI:0007": "anti-FLAG; anti-HA; anti-Myc; anti-GFP; anti-V5",
    "MI:0016": "CD spectra",
    "MI:0019": "coprecipitation; co-precipitation",
    "MI:0027": "co-sedimentation",
    "MI:0028": "analytical ultracentrifugation; sedimentation equilibrium; sedimentation velocity",
    "MI:0029": "sucrose gradient; glycerol gradient; density gradient",
    "MI:0030": "cross-linking",
    "MI:0040": "cryo-EM; cryoelectron microscopy",
    "MI:0047": "far western; blot overlay; overlay assay",
    "MI:0053": "fluorescence polarization",
    "MI:0054": "flow cytometry",
    "MI:0055": "Förster resonance energy transfer",
    "MI:0065": "titration calorimetry",
    "MI:0071": "size exclusion",
    "MI:0077": "solution structure; HSQC; chemical shift perturbation",
    "MI:0096": "GST pull-down; glutathione-Sepharose; glutathione-agarose; glutathione beads",
    "MI:0107": "Biacore",
    "MI:0112": "split-ubiquitin",
    "MI:0114": "crystal structure; cocrystal structure; crystallography; X-ray structure",
    "MI:0276": "blue native",
    "MI:0402": "chromatin immunoprecipitation; ChIP assay",
    "MI:0412": "supershift",
    "MI:0413": "gel shift; mobility shift assay",
    "MI:0416": "immunofluorescence; colocalization; co-localization",
    "MI:0424": "kinase assay; kinase reaction",
    "MI:0663": "confocal",
    "MI:0889": "acetylation assay; acetyltransferase assay",
    "MI:0997": "ubiquitination assay; ubiquitylation assay",
}
# Wang mapped the ten commonest methods.
_MESH = {
    "MI:0004": "Chromatography, Affinity",
    "MI:0006": "Immunoprecipitation",
    "MI:0007": "Immunoprecipitation",
    "MI:0018": "Two-Hybrid System Techniques",
    "MI:0019": "Immunoprecipitation",
    "MI:0071": "Chromatography, Gel",
    "MI:0096": "Glutathione Transferase",
    "MI:0114": "Crystallography, X-Ray",
    "MI:0416": "Microscopy, Fluorescence",
    "MI:0424": "Phosphorylation",
}
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
# A short label is a name cut down ("amino" for an aminoacylation assay), unless it is an acronym.
_SYNONYM = r'(?!"[^"]{5,}" \w+ PSI-MI-short)' + _QUOTED


def read_ontology(corpora: Corpora, texts: Sequence[str]) -> Ontology:
    """The terms below `ROOT`, and how rare each stem is in some abstracts."""
    stanzas = "\n".join(corpora.lines("methods/psi-mi.obo.xz")).split("\n[")
    stanzas = [stanza for stanza in stanzas if stanza.startswith("Term]")]
    by_id = {_values("id", stanza)[0]: stanza for stanza in stanzas}
    parents = {id_: _values("is_a", stanza, r"(\S+)") for id_, stanza in by_id.items()}
    kept: set[str] = set()
    while more := {id_ for id_, above in parents.items() if ROOT in above or kept.intersection(above)} - kept:
        kept |= more
    terms = [
        Term(
            id_,
            _values("name", by_id[id_])[0],
            [parent for parent in parents[id_] if parent in kept],
            _synonyms(by_id[id_]),
            _WORDINGS[id_].split("; ") if id_ in _WORDINGS else [],
            " ".join(_values("def", by_id[id_], _QUOTED)).replace("\\n", " ").replace("\\", ""),
            [_MESH[id_]] if id_ in _MESH else [],
        )
        for id_ in sorted(kept)
    ]
    counts = Counter(word for text in texts for word in set(stems(text)))
    rarity = {word: round(math.log(len(texts) / count) + 0.5, 1) for word, count in sorted(counts.items())}
    return Ontology(
        terms, {word: value for word, value in rarity.items() if value < RARE and counts[word] > 2}
    )


def _synonyms(stanza: str) -> list[str]:
    """Less the bare name of a reaction ("ubiquitination"), which does not say that it was assayed."""
    is_assay = _values("name", stanza)[0].endswith("assay")
    synonyms = _values("synonym", stanza, _SYNONYM)
    return [each for each in synonyms if not (is_assay and re.fullmatch(r"\w+ation", each))]


def _values(tag: str, stanza: str, value: str = "(.*)") -> list[str]:
    return re.findall(rf"^{tag}: {value}", stanza, re.MULTILINE)
