"""Number the words of stored entities."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..text.normalize import content_words, name_words
from .storage import Array, Folder, hashes, numbered


class Words(NamedTuple):
    """The KB as numbered words. Words are numbered in the order of their hashes."""

    strings: list[str]
    hashes: Array
    of_names: csr_matrix
    of_descriptions: csr_matrix


def number_words(folder: Folder, type_names: list[str]) -> Words:
    numbers: dict[str, int] = {}
    definitions, types = folder.strings("definitions"), folder.array("types").tolist()
    type_offsets, type_words = folder.array("entity_types").tolist(), list(map(content_words, type_names))

    def description(entity: int) -> list[str]:
        codes = types[type_offsets[entity] : type_offsets[entity + 1]]
        definition = definitions[entity]
        return [word for code in codes for word in type_words[code]] + (content_words(definition) if definition else [])

    tables = [
        numbered(map(name_words, folder.strings("names")), numbers),
        numbered(map(description, range(len(definitions))), numbers),
    ]
    strings = list(numbers)
    word_hashes = hashes(strings)
    order = np.argsort(word_hashes)
    renumber = np.argsort(order).astype(np.int32)
    of_names, of_descriptions = (
        csr_matrix((np.ones(len(columns), np.float32), renumber[columns], offsets), (len(offsets) - 1, len(order)))
        for columns, offsets in tables
    )
    return Words([strings[index] for index in order], word_hashes[order], of_names, of_descriptions)
