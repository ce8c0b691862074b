"""The formats that documents can be written in."""

from enum import Enum
from pathlib import Path


class Format(Enum):
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PUBTATOR = "pubtator"
    BIOC_XML = "bioc-xml"
    BIOC_JSON = "bioc-json"
    SPACY = "spacy"
    PARQUET = "parquet"


_ENDINGS = {
    Format.CSV: (".csv",),
    Format.TSV: (".tsv",),
    Format.PUBTATOR: (".pubtator",),
    Format.BIOC_XML: (".xml", ".bioc", ".biocxml"),
    Format.BIOC_JSON: (".bioc.json", ".biocjson"),
    Format.SPACY: (".spacy",),
    Format.PARQUET: (".parquet",),
}


def format_of(output: str) -> Format:
    name = Path(output).name.lower().removesuffix(".gz")
    return next((format_ for format_, endings in _ENDINGS.items() if name.endswith(endings)), Format.JSONL)
