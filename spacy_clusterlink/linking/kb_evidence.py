"""Evidence from an entity's standing in the KB, and among the others on its shortlist."""

from collections.abc import Sequence

import numpy as np

from ..kb.index import Index
from ..kb.search.lexicon import Lexicon
from ..kb.storage import owners, positions, row_items
from ..types import Array
from .lineage import lineage
from .priors import LEAST_PRIOR, Priors

KB_FEATURES = (
    "popularity",
    "popularity_among_namesakes",
    "within_namesake",
    "within_namesake_if_popular",
    "within_next_mention",
    "namesakes",
    "base_of_rivals",
    "extends_rival",
    "contested",
    "defined_namesake",
)
_RIVALS = 16


def kb_features(
    lexicon: Lexicon,
    priors: Priors,
    offsets: Array,
    records: Array,
    is_namesake: Array,
    containers: Sequence[str],
) -> Array:
    """A row for each shortlisted record. `containers` holds, for each query, the name of a place that it lies in."""
    entities, query = records["entity"], owners(offsets)
    namesakes = np.bincount(query, is_namesake, len(offsets))[query]

    def best_of_namesakes(values: Array) -> Array:
        return _maxima(query, np.where(is_namesake, values, -np.inf), len(offsets))[query]

    popularity, of_names = priors.popularity(entities), priors.of_names(records["name"])
    # What a KB says of one name's bearers is better than their popularity at large.
    has_priors = best_of_namesakes(~np.isnan(of_names)) > 0
    odds = np.where(has_priors, np.nan_to_num(of_names, nan=np.log(LEAST_PRIOR)), popularity)
    lag = np.where(is_namesake, odds - best_of_namesakes(odds), 0)

    rows, ancestors, _ = lineage(lexicon.index, entities)
    keys = query.astype(np.int64) << 32 | entities
    order = np.argsort(keys)
    found = positions(keys[order], query[rows].astype(np.int64) << 32 | ancestors)
    below, above = rows[found >= 0], order[found[found >= 0]]
    within_namesake = _marked(below[is_namesake[below] & is_namesake[above]], len(records))
    within_next = np.zeros(len(records))
    for position, container in enumerate(containers):
        if container:
            holders = lexicon.index.name_entities[lexicon.names_with_letters(container)]
            within_next[rows[(query[rows] == position) & np.isin(ancestors, holders)]] = 1
    # Namesakes cast little doubt if they are far less likely than the first, or lie outside the named place.
    is_rival = is_namesake & (within_next >= best_of_namesakes(within_next))
    rivals = np.bincount(query, np.exp(lag) * is_rival, len(offsets))[query]

    spelled = query.astype(np.int64) << 32 | lexicon.index.name_spellings[records["name"], 2]
    _, spelling, bearers = np.unique(spelled, return_inverse=True, return_counts=True)
    is_contested = (is_namesake & (namesakes > 1)) | (bearers[spelling] > 1)
    is_defined = is_contested.copy()
    is_defined[is_contested] = list(map(bool, lexicon.index.definitions.take(entities[is_contested])))
    bases, extensions = _named_after(lexicon.index, offsets, entities)
    features = {
        "popularity": np.where(is_namesake, best_of_namesakes(popularity), popularity) / 4,
        "popularity_among_namesakes": lag,
        "within_namesake": within_namesake * (not priors.has_popularity),
        "within_namesake_if_popular": within_namesake * priors.has_popularity,
        "within_next_mention": within_next,
        "namesakes": np.log(np.maximum(rivals, 1)) * is_namesake,
        "base_of_rivals": np.log1p(np.bincount(bases, minlength=len(records))) * ~is_namesake,
        "extends_rival": _marked(extensions, len(records)) * ~is_namesake,
        "contested": is_contested,
        "defined_namesake": is_defined,
    }
    return np.stack([features[name] for name in KB_FEATURES], axis=1).astype(np.float32)


def _named_after(index: Index, offsets: Array, entities: Array) -> tuple[Array, Array]:
    """Pairs of rows of one shortlist, where the second's main name is the first's with more words."""
    items, word_offsets = row_items(index.name_words.offsets, index.entity_names[entities])
    hashes, one = index.word_hashes[index.name_words.columns[items]], np.uint64(1)
    # Two bits of 64 stand for each word, so one name is rarely within another by chance.
    bits = one << (hashes & np.uint64(63)) | one << (hashes >> np.uint64(58))
    words = np.bitwise_or.reduceat(bits, word_offsets[:-1])
    query = owners(offsets)
    firsts = np.stack([offsets[:-1], np.minimum(offsets[1:], offsets[:-1] + _RIVALS)], axis=1).ravel()
    rivals, rival_offsets = row_items(firsts, 2 * query)
    rows = owners(rival_offsets)
    is_within = (words[rows] & ~words[rivals] == 0) & (words[rows] != words[rivals])
    return rows[is_within], rivals[is_within]


def _maxima(groups: Array, values: Array, size: int) -> Array:
    maxima = np.full(size, -np.inf)
    np.maximum.at(maxima, groups, values.astype(float))
    return maxima


def _marked(rows: Array, size: int) -> Array:
    return np.bincount(rows, minlength=size) > 0
