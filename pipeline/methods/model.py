"""The trained parts together, and their two files."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any, Self, get_type_hints

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from litsift.pipeline.errors import BundleError
from litsift.pipeline.methods.detector import Detector, Linear
from litsift.pipeline.methods.ontology import Ontology, Term

FILES = ("methods.json", "methods.safetensors")
_CREDIT = (
    "Ids, names, synonyms and definitions: the PSI-MI ontology of the HUPO Proteomics Standards Initiative "
    "(https://github.com/HUPO-PSI/psi-mi-CV), CC BY 4.0, cut down to its interaction detection methods. "
    "The `wordings` and `mesh` of each term are litsift's additions."
)


@dataclass(frozen=True)
class Model:
    """All that finding methods takes."""

    ontology: Ontology
    gate: Linear
    """Positive for the words of a paper about interactions."""
    abstracts: Detector
    articles: Detector

    def save(self, folder: Path) -> None:
        """Write `FILES`."""
        names = json.dumps({"credit": _CREDIT, **asdict(self.ontology)}, separators=(",", ":"))
        (folder / FILES[0]).write_text(names + "\n", encoding="utf-8")
        (folder / FILES[1]).write_bytes(save(dict(_arrays(self))))

    @classmethod
    def load(cls, folder: Path) -> Self:
        """From a bundle or a work folder."""
        try:
            names, arrays = (
                json.loads((folder / FILES[0]).read_bytes()),
                load((folder / FILES[1]).read_bytes()),
            )
            ontology = Ontology([Term(**term) for term in names["terms"]], names["rarity"])
            detectors = (_build(Detector, name, arrays) for name in ("abstracts", "articles"))
            return cls(ontology, _build(Linear, "gate", arrays), *detectors)
        except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
            raise BundleError(
                f"{folder} has no readable model of methods ({error}). `litsift train methods` writes one."
            ) from error


def _arrays(part: object, prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    for name in get_type_hints(type(part)):
        value = getattr(part, name)
        if isinstance(value, np.ndarray):
            yield prefix + name, value.astype(np.float16 if value.dtype.kind == "f" else np.int32, order="C")
        elif is_dataclass(value):
            yield from _arrays(value, f"{prefix}{name}.")


def _build(kind: Any, name: str, arrays: Mapping[str, NDArray[Any]]) -> Any:
    if name in arrays:
        return arrays[name].astype(np.float32) if arrays[name].dtype.kind == "f" else arrays[name]
    if not (isinstance(kind, type) and is_dataclass(kind)):
        raise KeyError(name)
    return kind(*(_build(hint, f"{name}.{field}", arrays) for field, hint in get_type_hints(kind).items()))
