"""Other ways to write a name that follow a convention, whatever the KB."""

import re

from .normalize import GREEK_LETTERS

_CAUSE = re.compile(r"^.+[- ](?:induced|associated|related|mediated|evoked)\s+(?=\S)", re.IGNORECASE)
_ANION = re.compile(r"(?:(?:di)?(?:sodium|potassium) )?(\S{4,})ate", re.IGNORECASE)
_SALT = re.compile(
    r"(\S{5,}) (?:(?:di)?hydro(?:chloride|bromide)|hcl|sodium|potassium|"
    r"(?:acet|besyl|citr|fumar|male|mesyl|phosph|succin|sulf|sulph|tartr)ate)",
    re.IGNORECASE,
)
_SALT_ENDINGS = ("ide", "hcl", "ium", "ate")  # which are quicker to look for
_DOSE = re.compile(r"(?<=[^\W\d]) \(?\d[\d.,]* ?(?:[mnμuk]?g|mcg|m?l|iu|units?|%)(?:/\w+)*\)?(?!\w).*", re.IGNORECASE)
_MAY_BE_DOSE = re.compile(r" \(?\d")  # which is quicker to look for
_SIGNS = {name: sign for sign, name in GREEK_LETTERS.items() if len(name) > 3}  # "eta" is within too many words
_MAY_BE_GREEK = re.compile("|".join([*GREEK_LETTERS, *_SIGNS]))  # which is searched several times faster
_GREEK = re.compile(rf"(?<![α-ω])[α-ω](?![α-ω])|(?<![a-z])(?:{'|'.join(_SIGNS)})(?![a-z])")
_LATIN = {"α": "A", "β": "B", "γ": "G", "δ": "D", "ε": "E", "ζ": "Z", "κ": "K"}
_ION = re.compile(r"([A-Z][a-z]?)\s?\(?\d?\+{0,3}-?\)?")
_ELEMENT_TABLE = (
    "H hydrogen Li lithium C carbon N nitrogen O oxygen F fluorine Na sodium Mg magnesium Al aluminum "
    "Si silicon P phosphorus S sulfur Cl chlorine K potassium Ca calcium Ti titanium Cr chromium Mn manganese "
    "Fe iron Co cobalt Ni nickel Cu copper Zn zinc As arsenic Se selenium Br bromine Sr strontium "
    "Mo molybdenum Ag silver Cd cadmium Sn tin Ba barium Gd gadolinium Pt platinum Au gold Hg mercury Pb lead"
)
ELEMENTS = dict(re.findall(r"(\w+) (\w+)", _ELEMENT_TABLE))


def without_cause(name: str) -> list[str]:
    """The effect alone: "levodopa-induced dyskinesia" is a dyskinesia."""
    return [name[cause.end() :]] if "ed " in name.lower() and (cause := _CAUSE.match(name)) else []


def without_dose(name: str) -> list[str]:
    return [name[: dose.start()]] if _MAY_BE_DOSE.search(name) and (dose := _DOSE.search(name)) else []


def greek_variants(name: str) -> list[str]:
    """With Greek letters as signs and spelled out, and in a symbol also in Latin: "TGF-β3" gives "TGF-B3"."""
    if not (_MAY_BE_GREEK.search(name) and _GREEK.search(name)):
        return []
    signed = _GREEK.sub(lambda letter: _SIGNS.get(letter[0], letter[0]), name)
    is_symbol = len(name.split()) <= 3 and any(map(str.isupper, name[1:]))
    tables = [GREEK_LETTERS, _LATIN] if is_symbol else [GREEK_LETTERS]
    return [signed, *(signed.translate(str.maketrans(table)) for table in tables)]


def chemical_variants(name: str) -> list[str]:
    """An element for its symbol ("Ca2+"), a drug for its salt, and an acid for its anion ("valproate")."""
    name = _DOSE.sub("", name) if _MAY_BE_DOSE.search(name) else name
    if (ion := _ION.fullmatch(name)) and ion[1] in ELEMENTS:
        return [ELEMENTS[ion[1]]]
    ending = name[-3:].lower()
    if " " in name and ending in _SALT_ENDINGS and (salt := _SALT.fullmatch(name)):
        return [salt[1]]
    return [f"{anion[1]}ic acid"] if ending == "ate" and (anion := _ANION.fullmatch(name)) else []
