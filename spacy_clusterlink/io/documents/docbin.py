"""spaCy's .spacy files, which its `DocBin` reads.

`DocBin` makes a file in memory, which would end a long run and lose its results, so its columns are gathered on disk.
A file is one zlib-compressed msgpack map. `tokens`, `spaces` and `lengths` are byte strings that run through all the
documents, and the other columns are arrays with an item for each.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from typing import IO, Any

import spacy
import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly import msgpack

from ...errors import ClusterlinkError, OnBad, bad_input, first_sentence
from ...types import Record
from ..files import read_errors
from ..scratch import scratch_file
from .records import MAX_TEXT_LENGTH, InputRecord, check_length, checked_document, sound_documents
from .spacy_docs import doc_of, record_of

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_EXPANSION = 100  # a larger file may unpack to this many times its size

_ATTRIBUTES = ("ENT_IOB", "ENT_TYPE", "ENT_KB_ID")
_BYTE_COLUMNS = ("tokens", "spaces", "lengths")
_ITEM_COLUMNS = ("cats", "flags", "span_groups", "user_data")
_MAX_COLUMN = 2**32 - 1
_CHUNK = 1 << 16


def is_docbin(head: bytes) -> bool:
    try:
        return zlib.decompressobj().decompress(head, 9)[1:] == b"\xa7version"
    except zlib.error:
        return False


def docbin_documents(source: str, name: str, raw: IO[bytes], bad: OnBad) -> Iterator[InputRecord]:
    """A document's position stands in for its line."""

    def document(position: int, doc: Doc) -> InputRecord:
        record = record_of(doc, f"{name}:{position}", source, position)
        return checked_document(record, source, position)

    return sound_documents(document, enumerate(_docs(source, raw), 1), bad)


def _docs(source: str, raw: IO[bytes]) -> Iterator[Doc]:
    try:
        docbin = DocBin().from_bytes(_bounded(source, raw))
        for position, tokens in enumerate(docbin.tokens, 1):
            check_length(len(tokens), source, position)
        yield from docbin.get_docs(Vocab())
    except ClusterlinkError:
        raise
    except MemoryError:
        raise bad_input(source, None, "the .spacy file does not fit in memory", "Split it") from None
    except Exception as error:  # spaCy, zlib, msgpack and NumPy each fail in their own ways
        fault = f"the .spacy file is damaged ({first_sentence(error)})"
        raise bad_input(source, None, fault, "Write or copy it again") from None


def _bounded(source: str, raw: IO[bytes]) -> bytes:
    """The file's bytes. `DocBin` would unpack any amount, and pass over a second file that was joined to the first."""
    with read_errors(source):
        data = raw.read()
    inflater, size, limit = zlib.decompressobj(), 0, max(MAX_UNPACKED_BYTES, MAX_EXPANSION * len(data))
    for start in range(0, len(data), _CHUNK):
        size += len(inflater.decompress(data[start : start + _CHUNK]))
        if size > limit:
            raise bad_input(source, None, f"the .spacy file unpacks to over {limit:,} bytes", "Split it")
        if inflater.unused_data:
            raise bad_input(source, None, "more follows the end of the .spacy data", "Give joined files one by one")
    return data


@cache
def _english() -> Language:
    nlp = spacy.blank("en")
    nlp.max_length = MAX_TEXT_LENGTH
    return nlp


def docbin_bytes(records: Iterable[Record]) -> Iterator[bytes]:
    """Nothing comes out until the records have ended, because each column starts with its size."""
    docbin, count = DocBin(_ATTRIBUTES, store_user_data=True), 0
    with ExitStack() as stack:
        columns = {key: stack.enter_context(scratch_file()) for key in _BYTE_COLUMNS + _ITEM_COLUMNS}
        for record in records:
            docbin.add(doc := doc_of(_english(), record))
            count += 1
            columns["lengths"].write(struct.pack("=I", len(doc)))
            for key in ("tokens", "spaces"):
                columns[key].write(getattr(docbin, key).pop().tobytes())
            for key in _ITEM_COLUMNS:
                columns[key].write(srsly.msgpack_dumps(getattr(docbin, key).pop()))
            if columns["tokens"].tell() > _MAX_COLUMN:
                raise ClusterlinkError(
                    f"A .spacy file is full after {count - 1:,} of these documents. Split the input."
                )
        deflater = zlib.compressobj()
        yield from map(deflater.compress, _message(docbin, columns, count))
        yield deflater.flush()


def _message(docbin: DocBin, columns: dict[str, Any], count: int) -> Iterator[bytes]:
    packer = msgpack.Packer(use_bin_type=True)
    whole = {"version": docbin.version, "attrs": docbin.attrs, "strings": sorted(docbin.strings)}
    yield packer.pack_map_header(len(whole) + len(columns))
    yield from (packer.pack(part) for pair in whole.items() for part in pair)
    for key, file in columns.items():
        yield packer.pack(key)
        yield b"\xc6" + file.tell().to_bytes(4) if key in _BYTE_COLUMNS else packer.pack_array_header(count)
        file.seek(0)
        yield from iter(partial(file.read, _CHUNK), b"")
