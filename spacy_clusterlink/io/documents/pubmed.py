"""PubMed XML, from E-utilities or the baseline and update files: each article's or book's title and abstract."""

import logging
from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from ...errors import OnBad, bad_input
from ...types import Record
from ..files import TextFile
from ..xml_files import elements, inner_text
from .records import InputRecord, checked_document, sound_documents

ROOTS = (
    *("PubmedArticleSet", "PubmedBookArticleSet", "MedlineCitationSet", "BookDocumentSet"),
    *("PubmedArticle", "PubmedBookArticle", "MedlineCitation"),
)

_CITATIONS = ("MedlineCitation", "BookDocument")
_DELETIONS = ("DeleteCitation", "DeleteDocument")
_TITLES = ("Article/ArticleTitle", "ArticleTitle", "Article/VernacularTitle", "VernacularTitle", "Book/BookTitle")
_ABSTRACTS = ("Article/Abstract", "Abstract", "OtherAbstract")

logger = logging.getLogger(__name__)


def pubmed_documents(text: TextFile, bad: OnBad) -> Iterator[InputRecord]:
    return sound_documents(partial(_document, text.source), _citations(text), bad)


def _citations(text: TextFile) -> Iterator[tuple[int, Element]]:
    for line, element in elements(text, _CITATIONS + _DELETIONS):
        if element.tag in _CITATIONS:
            yield line, element
        else:
            message = "%s, line %d: %d PMIDs are listed as deleted. They have no text, and earlier documents stay."
            logger.warning(message, text.source, line, len(element))


def _document(source: str, line: int, citation: Element) -> InputRecord:
    """As in PubTator, spaces join the title and the abstract's sections, and each section starts with its label."""
    if not (pmid := _plain(citation.find("PMID"))):
        raise bad_input(source, line, "the citation has no PMID", "Download it again")
    parts = [({"type": "title"}, next(filter(None, (_plain(citation.find(path)) for path in _TITLES)), ""))]
    for section in next(filter(None, (citation.findall(f"{path}[1]/AbstractText") for path in _ABSTRACTS)), ()):
        label, body = section.get("Label", "").strip(), _plain(section)
        if label and label != "UNLABELLED":
            parts.append(({"type": "abstract", "label": label}, f"{label}: {body}".rstrip()))
        elif body:
            parts.append(({"type": "abstract"}, body))
    passages: list[Record] = []
    for infons, part in parts:
        start = passages[-1]["end"] + 1 if passages else 0
        passages.append({"start": start, "end": start + len(part), "infons": infons})
    record = {"id": pmid, "text": " ".join(part for _, part in parts), "passages": passages}
    return checked_document(record, source, line)


def _plain(element: Element | None) -> str:
    return " ".join(filter(None, (line.strip(" \t\r") for line in inner_text(element).split("\n"))))
