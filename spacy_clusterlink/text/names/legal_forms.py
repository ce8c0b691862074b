"""The legal form in a company's name. The lists are model-written."""

import re

from .characters import punctuated
from .words import is_technical

# Each row is one form. Written with a capital, a spelling is also a word or a symbol, and counts only beside a name.
_FORMS = (
    "corp|Corporation", "inc|incorporated", "Co|Company|Cos|Cie|Compagnie|Cia", "ltd|Limited|ltda|Limitada|ltee",
    "plc|public limited company", "llc|limited liability company", "llp|limited liability partnership",
    "LP|limited partnership", "pty|Proprietary", "pvt|pte", "bhd|berhad", "sdn", "tbk", "AG|aktiengesellschaft",
    "gmbh|mbh|ggmbh|gesmbh|gesellschaft mit beschränkter haftung", "KG|kommanditgesellschaft", "kgaa", "OHG", "gbr",
    "UG", "eV|eingetragener verein", "eG", "SE", "SA|société anonyme|sociedad anónima|spółka akcyjna",
    "sa de cv|sab de cv", "SAS", "sarl|société à responsabilité limitée", "SL|sociedad limitada",
    "SpA|società per azioni", "Srl", "Lda",
    "NV|naamloze vennootschap", "BV|besloten vennootschap", "bvba", "AB|aktiebolag|aktiebolaget", "AS|A/S|aktieselskab",
    "ASA", "ApS", "Oy|oyj|osakeyhtiö", "OÜ", "ehf", "sp z oo", "sro", "doo", "Kft", "Zrt|nyrt", "KK|kabushiki kaisha",
    "JSC|joint stock company|AO|ао", "pjsc|ojsc|OAO|PAO|оао|пао", "cjsc|ZAO|зао", "OOO|ооо|тов",
)  # fmt: skip
_LEADING = re.compile(r"(AB|Oy|PT|[OPZ]AO|OOO|[OPC]?JSC|[ОПЗ]?АО|ООО|ТОВ)\.? (?=[\"']?[^\W\d_]{3})")
_UNSPACED = re.compile(r"^(株式会社|有限会社)|(株式会社|有限会社|股份有限公司|有限责任公司|有限公司|주식회사)$")
_JOINT = re.compile(r"(?:,| &| and| und| et)$", re.IGNORECASE)
_LONGEST = 4  # words
_NO_FORMS: frozenset[str] = frozenset()


def _squashed(form: str) -> str:
    return form.replace(".", "").replace(" ", "").replace(",", "")


_SPELLINGS = {
    _squashed(punctuated(spelling)).lower(): (row.partition("|")[0].lower(), punctuated(spelling))
    for row in _FORMS
    for spelling in row.split("|")
}
LAST_WORDS = frozenset(spelling.rpartition(" ")[2].lower() for _, spelling in _SPELLINGS.values()).union(_SPELLINGS)
# The forms that end a name even in lower case.
SURE_ENDINGS = tuple(f" {spelling}" for _, spelling in _SPELLINGS.values() if spelling.islower())


def split_legal_forms(name: str) -> tuple[str, frozenset[str]]:
    """A `punctuated` name without its legal forms, and those: "Kelmar GmbH & Co. KG" has three."""
    forms = _NO_FORMS
    while found := _last_form(name):
        name, forms = found[0], forms | {found[1]}
    if not forms and (leading := _LEADING.match(name)) and name[leading.end() :].lstrip("\"'")[0].isupper():
        form = leading[1].lower()
        return name[leading.end() :].strip("\"'"), frozenset({_SPELLINGS.get(form, (form,))[0]})
    if not name.isascii() and (unspaced := _UNSPACED.search(name)) and (rest := _UNSPACED.sub("", name).strip()):
        return rest, forms | {unspaced[0]}
    return name, forms


def _last_form(name: str) -> tuple[str, str] | None:
    last = name.rpartition(" ")[2]
    if "." not in last and last.lower() not in LAST_WORDS:
        return None
    words = name.split(" ")
    for cut in range(max(1, len(words) - _LONGEST), len(words)):
        written = "".join(words[cut:])
        if known := _SPELLINGS.get(_squashed(written).lower()):
            rest = _JOINT.sub("", " ".join(words[:cut]))
            if rest and rest.lower() != "the" and (known[1].islower() or _follows_a_name(rest, written, known[1])):
                return rest, known[0]
    return None


def _follows_a_name(rest: str, written: str, spelling: str) -> bool:
    """ "Hemoglobin AS", "blood group AB" and "Leamington Spa" are no companies."""
    before, letters = rest.rpartition(" ")[2], _squashed(written)
    if "." in written[:-1]:
        return not rest.islower() or len(spelling) > 2
    if len(spelling) > 4 and letters.islower():
        return not rest.islower() and letters == "corporation"
    is_name = not before.islower() or (before == rest and len(before) > 3 and spelling in ("AG", "SE", "Co"))
    return is_name and letters in (spelling, spelling.upper()) and not is_technical(before)
