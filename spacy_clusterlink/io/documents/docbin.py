"""spaCy's .spacy files. `DocBin` holds a whole file in memory, so its columns are read and written through disk.

A file is one zlib-compressed msgpack map. `tokens`, `spaces` and `lengths` are byte strings that run through all the
documents, and the other columns are arrays with an item for each.
"""

import struct
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import cache, partial
from itertools import repeat
from typing import IO, Any

import numpy as np
import spacy
import srsly
from spacy.attrs import ENT_IOB, ENT_KB_ID, ENT_TYPE, ORTH  # type: ignore[import-not-found, unused-ignore]
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly import msgpack

from ...errors import ClusterlinkError, OnBad, bad_input, first_sentence
from ...types import Record
from ..files import read_errors
from .records import MAX_TEXT_LENGTH, InputRecord, check_length, checked_document, sound_documents
from .spacy_docs import doc_of, record_of

_ATTRIBUTES = (ENT_IOB, ENT_TYPE, ENT_KB_ID)
_BYTE_COLUMNS = ("tokens", "spaces", "lengths")
_ITEM_COLUMNS = ("cats", "flags", "span_groups", "user_data")
_SIZE_WIDTHS = {b"\xc4": 1, b"\xc5": 2, b"\xc6": 4}  # msgpack's headers of byte strings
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

    with tempfile.TemporaryFile() as unpacked:
        _unpack(source, raw, unpacked)
        yield from sound_documents(document, enumerate(_checked_docs(source, unpacked), 1), bad)


def _damaged(source: str, gist: str) -> ClusterlinkError:
    return bad_input(source, None, f"the .spacy file is damaged ({gist})", "Write or copy it again")


def _unpack(source: str, raw: IO[bytes], unpacked: IO[bytes]) -> None:
    inflater = zlib.decompressobj()
    while not inflater.eof:
        with read_errors(source):
            data = inflater.unconsumed_tail or raw.read(_CHUNK)
        try:
            piece = inflater.decompress(data, 16 * _CHUNK)
        except zlib.error as error:
            raise _damaged(source, first_sentence(error)) from None
        if not (data or piece or inflater.eof):
            raise _damaged(source, "it is cut short")
        unpacked.write(piece)
    if inflater.unused_data or raw.read(1):
        raise bad_input(source, None, "more follows the end of the .spacy data", "Give joined files one by one")


class _Cursor:
    """One of several places at which a file is being read."""

    def __init__(self, file: IO[bytes], position: int) -> None:
        self._file, self._position = file, position

    def read(self, size: int) -> bytes:
        self._file.seek(self._position)
        data = self._file.read(size)
        self._position += len(data)
        return data


def _unpacker(file: IO[bytes], position: int) -> Any:
    return msgpack.Unpacker(_Cursor(file, position), read_size=_CHUNK, raw=False)


def _items(file: IO[bytes], position: int) -> Iterator[Any]:
    unpacker = _unpacker(file, position)
    return (unpacker.unpack() for _ in range(unpacker.read_array_header()))


def _columns(file: IO[bytes]) -> dict[str, tuple[int, int]]:
    """Where each column starts, and its size."""
    unpacker, columns = _unpacker(file, 0), {}
    count, position = unpacker.read_map_header(), unpacker.tell()
    for _ in range(count):
        unpacker = _unpacker(file, position)
        key, start = unpacker.unpack(), position + unpacker.tell()
        if key in _BYTE_COLUMNS:
            cursor = _Cursor(file, start)
            width = _SIZE_WIDTHS[cursor.read(1)]
            start, size = start + 1 + width, int.from_bytes(cursor.read(width))
        else:
            for _ in range(unpacker.read_array_header() if key in _ITEM_COLUMNS else 1):
                unpacker.skip()
            size = position + unpacker.tell() - start
        columns[key], position = (start, size), start + size
    return columns


def _checked_docs(source: str, file: IO[bytes]) -> Iterator[Doc]:
    try:
        yield from _docs(source, file)
    except (ClusterlinkError, OSError):
        raise
    except Exception as error:  # spaCy, msgpack and NumPy each fail in their own ways
        raise _damaged(source, f"{type(error).__name__}: {first_sentence(error)}") from None


def _docs(source: str, file: IO[bytes]) -> Iterator[Doc]:
    """With their words, entities, span groups, categories and user data."""
    columns, vocab = _columns(file), Vocab()
    for string in _items(file, columns["strings"][0]):
        vocab.strings.add(string)
    stored = list(_items(file, columns["attrs"][0]))
    wanted = [attribute for attribute in _ATTRIBUTES if attribute in stored]
    tokens, spaces, lengths = (_Cursor(file, columns[key][0]) for key in _BYTE_COLUMNS)
    items = [_items(file, columns[key][0]) if key in columns else repeat(None) for key in _ITEM_COLUMNS]
    for position in range(1, columns["lengths"][1] // 4 + 1):
        [length] = struct.unpack("=I", lengths.read(4))
        check_length(length, source, position)
        cats, flags, groups, user_data = (next(column) for column in items)
        rows = np.frombuffer(tokens.read(8 * len(stored) * length), np.uint64).reshape(length, len(stored))
        gaps = list(map(bool, spaces.read(length)))
        words = [vocab.strings[orth] for orth in rows[:, stored.index(ORTH)].tolist()]
        doc = Doc(vocab, words, None if flags and flags.get("has_unknown_spaces") else gaps)
        if wanted and length:
            entities: Any = np.ascontiguousarray(rows[:, [stored.index(each) for each in wanted]])
            doc.from_array(wanted, entities)
        if groups:
            doc.spans.from_bytes(groups)
        doc.cats = cats or {}
        doc.user_data.update(srsly.msgpack_loads(user_data, use_list=False) if user_data else {})
        yield doc


@cache
def _english() -> Language:
    nlp = spacy.blank("en")
    nlp.max_length = MAX_TEXT_LENGTH
    return nlp


def docbin_bytes(records: Iterable[Record]) -> Iterator[bytes]:
    """Nothing comes out until the records have ended, because each column starts with its size."""
    docbin, count = DocBin(_ATTRIBUTES, store_user_data=True), 0
    with ExitStack() as stack:
        columns = {key: stack.enter_context(tempfile.TemporaryFile()) for key in _BYTE_COLUMNS + _ITEM_COLUMNS}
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
