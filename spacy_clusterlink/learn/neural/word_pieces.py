"""Text as a transformer's input: word pieces, windows around marked mentions, and special tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from tokenizers import Tokenizer

START, END = -1, -2  # the mention markers, which have embeddings of their own
_CACHED_TEXTS = 10_000


class Pieces(NamedTuple):
    """A text's word pieces, with their character offsets."""

    ids: list[int]
    starts: list[int]
    ends: list[int]

    def window(self, start: int, end: int, size: int) -> list[int]:
        """At most `size` ids: left context, START, the mention, END, right context.

        The context that one side lacks goes to the other. A mention that does not fit loses its end.
        """
        first = bisect_right(self.ends, start)
        last = min(max(bisect_left(self.starts, end), first), first + size - 2)
        room = size - 2 - (last - first)
        left = min(first, max(room // 2, room - (len(self.ids) - last)))
        return [
            *self.ids[first - left : first],
            START,
            *self.ids[first:last],
            END,
            *self.ids[last : last + room - left],
        ]


class Input(NamedTuple):
    """One sequence, with its special tokens."""

    ids: list[int]
    segments: list[int]

    def mentions(self) -> list[tuple[int, int]]:
        """Where each marked mention's pieces start and end. A mention without pieces is its START."""
        starts, ends = ([at for at, id_ in enumerate(self.ids) if id_ == marker] for marker in (START, END))
        return [(start + 1 if end > start + 1 else start, end) for start, end in zip(starts, ends, strict=True)]


class WordPieces:
    def __init__(self, saved_tokenizer: str) -> None:
        self.saved = saved_tokenizer
        self._tokenizer = Tokenizer.from_str(saved_tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        self._templates = {1: self._tokenizer.encode("a"), 2: self._tokenizer.encode("a", "a")}
        self.leading = lru_cache(maxsize=_CACHED_TEXTS)(self._leading)

    def __reduce__(self) -> tuple[type["WordPieces"], tuple[str]]:
        return WordPieces, (self.saved,)

    def __call__(self, text: str) -> Pieces:
        encoding = self._tokenizer.encode(text.encode(errors="replace").decode(), add_special_tokens=False)
        offsets = encoding.offsets
        return Pieces(encoding.ids, [start for start, _ in offsets], [end for _, end in offsets])

    def _leading(self, text: str, count: int) -> tuple[int, ...]:
        """The first ids of a short text that is likely to recur, such as a name."""
        return tuple(self(text).ids[:count])

    def whole_words(self) -> list[str]:
        """The vocabulary's pieces that are a word by themselves."""
        pieces = (self._tokenizer.decode([id_]).strip() for id_ in range(self._tokenizer.get_vocab_size()))
        return [piece for piece in pieces if piece.isalpha()]

    def specials(self, parts: int) -> int:
        """How many tokens `joined` adds to one or two parts."""
        return self._templates[parts].sequence_ids.count(None)

    def joined(self, *parts: Sequence[int]) -> Input:
        """One or two parts as the model expects them: for BERT, [CLS] first [SEP] second [SEP]."""
        template, waiting = self._templates[len(parts)], dict(enumerate(parts))
        ids: list[int] = []
        segments: list[int] = []
        for id_, segment, part in zip(template.ids, template.type_ids, template.sequence_ids, strict=True):
            added = [id_] if part is None else waiting.pop(part, ())
            ids += added
            segments += [segment] * len(added)
        return Input(ids, segments)
