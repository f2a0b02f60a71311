"""PSI-MI's branch of interaction detection methods."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

_NARROW = 5  # Ancestors: "coimmunoprecipitation" has five, and "biochemical", which supports nothing, one.


@dataclass(frozen=True)
class Term:
    """One method."""

    id: str
    name: str
    parents: Sequence[str] = ()
    synonyms: Sequence[str] = ()
    wordings: Sequence[str] = ()
    """What authors write that PSI-MI does not list."""
    definition: str = ""
    mesh: Sequence[str] = ()


@dataclass(frozen=True)
class Ontology:
    """The methods below the branch's root. Everywhere else, a method is its index here."""

    terms: Sequence[Term]
    rarity: Mapping[str, float]
    """The inverse document frequency of each stem that is not rare."""

    def __len__(self) -> int:
        return len(self.terms)

    @cached_property
    def index(self) -> dict[str, int]:
        """Of each PSI-MI id."""
        return {term.id: index for index, term in enumerate(self.terms)}

    @cached_property
    def parents(self) -> NDArray[np.bool_]:
        """In each method's row, its parents."""
        parents = np.zeros((len(self), len(self)), dtype=bool)
        for row, term in zip(parents, self.terms, strict=True):
            row[[self.index[parent] for parent in term.parents]] = True
        return parents

    @cached_property
    def ancestors(self) -> NDArray[np.bool_]:
        """In each method's row, all that lie above it."""
        ancestors = self.parents.copy()
        for method in range(len(self)):
            ancestors[ancestors[:, method]] |= ancestors[method]
        return ancestors

    @cached_property
    def support(self) -> NDArray[np.int8]:
        """How well the row's name supports the column: as itself 3, a kind of it 2, its narrow parent 1."""
        narrow = self.ancestors.sum(axis=1) >= _NARROW
        support = 3 * np.eye(len(self)) + 2 * self.ancestors + (self.parents & narrow).T
        return np.asarray(support, dtype=np.int8)
