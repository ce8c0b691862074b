"""The KBs that `public:NAME` downloads."""

import re
from pathlib import Path
from typing import NamedTuple

from ...errors import bad_input
from ..downloads import download

PUBLIC_PREFIX = "public:"

_MESH = "https://nlmpubs.nlm.nih.gov/projects/mesh/2025/xmlmesh/"
_CTD = "https://ctdbase.org/reports/"
_OBO_FOUNDRY = "https://purl.obolibrary.org/obo/"
_OBO_NAMES = {"hpo": "hp", "do": "doid"}
_LICENSED = ("umls", "rxnorm", "snomed", "snomedct", "meddra", "omim")


class Publication(NamedTuple):
    urls: list[str]
    holds: bytes  # a pattern that the start of each file matches
    id_prefix: str = ""  # an ontology's file also holds the terms that it imports from others

    def files(self, folder: Path, *, refresh: bool) -> list[Path]:
        return [download(url, folder / url.rpartition("/")[2], holds=self.holds, refresh=refresh) for url in self.urls]


_NAMED = {
    "mesh": Publication([f"{_MESH}desc2025.gz", f"{_MESH}supp2025.gz"], rb"<(?:Descriptor|Supplemental)RecordSet"),
    "medic": Publication([f"{_CTD}CTD_diseases.tsv.gz"], rb"DiseaseID"),
    "ctd-chemicals": Publication([f"{_CTD}CTD_chemicals.tsv.gz"], rb"ChemicalID"),
}


def publication(kb: str) -> Publication:
    name = kb.removeprefix(PUBLIC_PREFIX).strip().lower()
    if name in _NAMED:
        return _NAMED[name]
    if name in _LICENSED:
        raise bad_input(kb, None, "this KB needs a licence, so it is not downloaded", "Give the path of your own copy")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name):
        cure = f"Use {', '.join(_NAMED)}, or the id of an OBO Foundry ontology, such as hpo, mondo or go"
        raise bad_input(kb, None, "there is no such public KB", cure)
    name = _OBO_NAMES.get(name, name)
    return Publication([f"{_OBO_FOUNDRY}{name}.obo"], rb"format-version:|\[Term\]", name.upper())
