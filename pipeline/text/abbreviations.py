"""Abbreviations that a text defines, found as Schwartz and Hearst (2003) do."""

import re
from collections.abc import Mapping

_BRACKETED = re.compile(r"(?<=\s)\(([^\W_][^\s(),;]*(?: [^\s(),;]+)?)[),;]")
_CLAUSE_END = re.compile(r"[.;:()\]]\s")


def find_abbreviations(text: str) -> dict[str, str]:
    """Each short form's long form, from definitions such as "interleukin 2 (IL2)"."""
    found: dict[str, str] = {}
    for match in _BRACKETED.finditer(text):
        short = match[1]
        if 2 <= len(short) <= 10 and any(map(str.isalpha, short)):
            clause = _CLAUSE_END.split(text[max(match.start() - 300, 0) : match.start()])[-1]
            long = _long_form(short, " ".join(clause.split()[-min(len(short) + 5, 2 * len(short)) :]))
            if len(long) > len(short) and short not in long.split():
                found.setdefault(short, long)
    return found


def expand(text: str, abbreviations: Mapping[str, str]) -> str:
    """The text with every short form written out."""
    if not abbreviations:
        return text
    shorts = "|".join(map(re.escape, sorted(abbreviations, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{shorts})(?!\w)", lambda match: abbreviations[match[0]], text)


def _long_form(short: str, words: str) -> str:
    """The shortest end of `words` that spells the short form, its first letter starting a word."""
    at = len(words)
    for index, letter in reversed(list(enumerate(short))):
        if letter.isalnum():
            at -= 1
            while at >= 0 and (
                words[at].lower() != letter.lower() or (index == 0 and at > 0 and words[at - 1].isalnum())
            ):
                at -= 1
            if at < 0:
                return ""
    return words[words.rfind(" ", 0, at) + 1 :]
