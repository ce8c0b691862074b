"""What the stream answered to recent requests that had an `Idempotency-Key`, so that a retry adds nothing twice.

They are stored with the stream, in the same write, so they outlast a kill. They hold no document's text, which the
retry brings.
"""

import json
import zlib
from hashlib import sha256

import numpy as np
from fastapi import HTTPException

from ...io.documents.records import InputRecord
from ...streaming.storage import State
from ...types import Record

_KEPT = 1_000  # requests
_KEPT_BYTES = 4_000_000  # each save writes them all
_PART = "receipts"
_DIGEST = 32  # bytes


class Receipts:
    def __init__(self, state: State | None) -> None:
        self._by_key: dict[str, bytes] = {}  # by the key's hash, oldest first: the body's hash, and then the results
        if stored := (state or {}).get(_PART):
            contents = np.split(stored["contents"], np.cumsum(stored["sizes"]))
            self._by_key = {key: content.tobytes() for key, content in zip(stored["keys"], contents, strict=False)}

    def answer(self, key: str, body: bytes, documents: list[InputRecord]) -> list[Record] | None:
        if (receipt := self._by_key.get(_hashed(key))) is None:
            return None
        if receipt[:_DIGEST] != sha256(body).digest():
            raise HTTPException(422, "This Idempotency-Key came with another body before. Give each request its own.")
        results = json.loads(zlib.decompress(receipt[_DIGEST:]))
        return [_restored(document.record, result) for document, result in zip(documents, results, strict=True)]

    def keep(self, key: str, body: bytes, records: list[Record]) -> None:
        results = json.dumps(list(map(_without_text, records))).encode()
        self._by_key[_hashed(key)] = sha256(body).digest() + zlib.compress(results)
        size = sum(map(len, self._by_key.values()))
        while len(self._by_key) > 1 and (len(self._by_key) > _KEPT or size > _KEPT_BYTES):
            size -= len(self._by_key.pop(next(iter(self._by_key))))

    def to_state(self) -> State:
        receipts = self._by_key.values()
        contents = np.frombuffer(b"".join(receipts), np.uint8)
        stored = {"keys": list(self._by_key), "sizes": list(map(len, receipts)), "contents": contents}
        return {_PART: stored} if receipts else {}


def _hashed(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:32]


def _without_text(record: Record) -> Record:
    spans = [span | {"text": None} for span in record["spans"]]
    return {"spans": spans, "merged": record["merged"]} if "merged" in record else {"spans": spans}


def _restored(record: Record, result: Record) -> Record:
    for span in result["spans"]:
        span["text"] = record["text"][span["start"] : span["end"]]
    return {field: value for field, value in record.items() if field != "merged"} | result
