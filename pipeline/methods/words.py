"""Stems, which stand in for Wang's lemmas, and the integers that features are made of."""

import threading
import unicodedata
import zlib
from functools import lru_cache

from Stemmer import Stemmer  # type: ignore[import-not-found]  # It ships no types.

from litsift.pipeline.text.tokens import split_words

_STOP_WORDS = frozenset(
    """a about after all also an and any are as at be because been before being between both but by can could
    did do does during each either for from had has have here how however if in into is it its may more most
    no nor not of on only or other our over should since so some such than that the their them then there
    these they this those through thus to under upon us via was we were what when where whereas whether which
    while who will with within without would""".split()  # noqa: SIM905
)
_STEMMER, _STEMMING = Stemmer("english", 0), threading.Lock()  # A stemmer holds state.


@lru_cache(maxsize=200_000)
def stem(token: str) -> str:
    """Empty for a mark, a stop word or a number. One digit is kept, for "2-hybrid"."""
    word = unicodedata.normalize("NFKC", token).lower()
    if word in _STOP_WORDS or not word.isalnum() or (word.isdigit() and len(word) > 1):
        return ""
    with _STEMMING:
        return str(_STEMMER.stemWord(word))


def stems(text: str) -> tuple[str, ...]:
    """The stems of a text's words."""
    return tuple(filter(None, map(stem, split_words(text))))


@lru_cache(maxsize=200_000)
def code(name: str) -> int:
    """A 32-bit hash. The sum of two stands for their conjunction."""
    return zlib.crc32(name.encode(errors="replace"))
