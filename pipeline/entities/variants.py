"""Variants as people write them, and the normal form of a substitution."""

import re
from collections.abc import Iterator

from litsift.schemas.annotations import Span

_RESIDUES = {
    "Ala": ("A", "alanine"), "Arg": ("R", "arginine"), "Asn": ("N", "asparagine"),
    "Asp": ("D", "aspartate", "aspartic acid"), "Cys": ("C", "cysteine"), "Gln": ("Q", "glutamine"),
    "Glu": ("E", "glutamate", "glutamic acid"), "Gly": ("G", "glycine"), "His": ("H", "histidine"),
    "Ile": ("I", "isoleucine"), "Leu": ("L", "leucine"), "Lys": ("K", "lysine"), "Met": ("M", "methionine"),
    "Phe": ("F", "phenylalanine"), "Pro": ("P", "proline"), "Ser": ("S", "serine"), "Thr": ("T", "threonine"),
    "Trp": ("W", "tryptophan"), "Tyr": ("Y", "tyrosine"), "Val": ("V", "valine"), "Ter": ("X", "*", "stop"),
}  # fmt: skip
_CODES = {name.lower(): code for code, names in _RESIDUES.items() for name in (code, *names)}
_NAME = "(?ai:" + "|".join(sorted((name for name in _CODES if len(name) > 1), key=len, reverse=True)) + ")"
_LETTER = "[ACDEFGHIKLMNPQRSTVWY]"
_ARROW = r" ?(?:-{0,2}>|→) ?"
_TO = rf"(?:{_ARROW}|[ -]to[ -])"
_PLACE = r"[-*]?\d+(?: ?[-+] ?\d+)?"
_BASES = rf"[ACGT](?:{_ARROW}|/)[ACGT]"
_FRAMESHIFT = r"fs(?:(?:\*|X|Ter)\d*)?"

_PROTEIN = [
    rf"(?:p\. ?)?(?P<old>{_NAME})[- ]?(?P<at>\d+){_TO}(?P<new>{_NAME})",
    rf"(?:p\. ?)?(?P<old>{_NAME})\((?P<at>\d+)\){_TO}?(?P<new>{_NAME})",
    rf"(?:p\. ?)?(?P<old>{_NAME})(?P<at>\d+)(?P<new>{_NAME}|[X*])",
    rf"p\.\((?P<old>{_NAME}|{_LETTER})(?P<at>\d+)(?P<new>{_NAME}|{_LETTER}|[X*])\)",
    rf"p\. ?(?P<old>{_LETTER})(?P<at>\d+)(?P<new>{_LETTER}|[X*])",
]
_DNA = rf"(?P<kind>[cgmn]\.) ?(?P<at>{_PLACE}) ?(?P<old>[ACGT]){_ARROW}(?P<new>[ACGT])"
_OTHERS = [
    r"[Rr]s\d{3,}",
    rf"[cgm]\. ?{_PLACE}(?:_{_PLACE})?(?:delins|del|dup|ins)(?:[ACGT]+(?:ins[ACGT]+)?|\d+)?",
    rf"(?:p\. ?)?(?:{_NAME}|{_LETTER})\d+(?:(?:{_NAME}|{_LETTER})?{_FRAMESHIFT}|del|dup)",
    rf"(?:Δ|∆|[Dd]elta[- ]?){_LETTER}\d{{2,4}}",
    rf"(?:IVS\d+ ?[-+] ?|[-+])?\d+(?:,? ?{_BASES}| ?\({_BASES}\))",
]
_CERTAIN = re.compile(
    r"(?<![^\W_])(?:" + re.sub(r"\?P<\w+>", "?:", "|".join([*_PROTEIN, _DNA, *_OTHERS])) + r")(?![^\W_])"
)
# Each of those forms has one of these, and they are far quicker to search for.
_CLUE = re.compile(
    r"\d(?:\)?[A-Za-z*]|[-, ()]{0,2}(?:to[ -]|[->→]+ ?[A-Za-z]{3}|[ACGT] ?[->→/])|(?<=[Rr]s\d))"
)
_DELETED = re.compile(rf"(?:Δ|∆|elta[- ]?){_LETTER}\d")
_WORD_START = re.compile(r"(?<![^\W_])\S")
_LONGEST_LEAD = 30
_SHORT = re.compile(rf"(?P<old>{_LETTER})(?P<at>\d+)(?P<new>{_LETTER}|[X*])")
_PROTEIN_FORMS, _DNA_FORM = [re.compile(form) for form in _PROTEIN], re.compile(_DNA)


def certain_variants(text: str) -> Iterator[Span]:
    """The forms that can be nothing else. `T47D` may be a cell line, so short forms are the tagger's."""
    searched = 0
    for clue in sorted(match.start() for pattern in (_CLUE, _DELETED) for match in pattern.finditer(text)):
        for start in _WORD_START.finditer(text, max(clue - _LONGEST_LEAD, searched), clue + 1):
            if start.start() >= searched and (match := _CERTAIN.match(text, start.start())):
                yield Span(*match.span())
                searched = match.end()
        searched = max(searched, clue)


def normal_form(text: str) -> str | None:
    """A substitution as HGVS writes it, or an rs number. None if the text does not say enough."""
    if re.fullmatch(r"(?i)rs\d+", text):
        return text.lower()
    if match := _DNA_FORM.fullmatch(text):
        return f"{match['kind']}{match['at'].replace(' ', '')}{match['old']}>{match['new']}"
    # C677T may be bases or residues.
    short = None if re.fullmatch(r"[ACGT]\d+[ACGT]", text) else _SHORT.fullmatch(text)
    if match := short or next(filter(None, (form.fullmatch(text) for form in _PROTEIN_FORMS)), None):
        return f"p.{_CODES[match['old'].lower()]}{match['at']}{_CODES[match['new'].lower()]}"
    return None
