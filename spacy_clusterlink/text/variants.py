"""Other ways to write a name that follow a convention, whatever the KB."""

import re

_CAUSE = re.compile(r"^.+[- ](?:induced|associated|related|mediated|evoked)\s+(?=\S)", re.IGNORECASE)
_ANION = re.compile(r"(?:(?:di)?(?:sodium|potassium) )?(\S{4,})ate", re.IGNORECASE)
_SALT = re.compile(
    r"(\S{5,}) (?:(?:di)?hydro(?:chloride|bromide)|hcl|sodium|potassium|"
    r"(?:acet|besyl|citr|fumar|male|mesyl|phosph|succin|sulf|sulph|tartr)ate)",
    re.IGNORECASE,
)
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
    return [name[cause.end() :]] if (cause := _CAUSE.match(name)) else []


def chemical_variants(name: str) -> list[str]:
    """An element for its symbol ("Ca2+"), a drug for its salt, and an acid for its anion ("valproate")."""
    if (ion := _ION.fullmatch(name)) and ion[1] in ELEMENTS:
        return [ELEMENTS[ion[1]]]
    if salt := _SALT.fullmatch(name):
        return [salt[1]]
    return [f"{anion[1]}ic acid"] if (anion := _ANION.fullmatch(name)) else []
