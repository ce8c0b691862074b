"""Turn the features of a document's finalists into ψ."""

import numpy as np

from ..compiled import compiled
from ..kb.search.scratch import item_of, ranked, sort_descending
from ..types import Array


@compiled
def ranked_psi(offsets: Array, finalists: Array, rows: Array, logits: Array, presences: Array) -> tuple[Array, Array]:
    """Each query's finalists, best first, as places among its own; and their ψ in that order.

    ψ is the softmax of the `logits`, times the probability that the KB holds the entity at all, which is the
    logistic of the best finalist's `presences`.
    """
    order, psi = np.empty(len(rows), np.int64), np.empty(len(rows))
    for query in range(len(offsets) - 1):
        start, end = offsets[query], offsets[query + 1]
        if start == end:
            continue
        ranks, shares = order[start:end], psi[start:end]
        for at in range(end - start):
            ranks[at] = ranked(logits[start + at], at)
        sort_descending(ranks, len(ranks))
        best, total, forms, of_parts = start + item_of(ranks[0]), 0.0, 0, 0.0
        is_part = np.zeros(len(ranks), np.bool_)
        for place in range(len(ranks)):
            ranks[place] = item_of(ranks[place])
            at = start + ranks[place]
            shares[place] = np.exp(logits[at] - logits[best])
            total += shares[place]
            # The parts of a coordinated name are all right, so the best of each do not compete.
            if rows[best].part and rows[at].part and not forms >> finalists[at].form & 1:
                is_part[place], forms, of_parts = True, forms | 1 << finalists[at].form, of_parts + shares[place]
        scale = 1 / (1 + np.exp(-presences[best])) / total
        for place in range(len(ranks)):
            shares[place] *= scale * of_parts if is_part[place] else scale
    return order, psi
