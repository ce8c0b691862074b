"""Turn the logits of the shortlisted entities into ψ."""

import numpy as np
from cython.cimports.libc.math import exp
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    DoubleBuffer,
    DoubleColumn,
    FloatColumn,
    IntColumn,
    LongBuffer,
    Longs,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked

from ..types import Array


def ranked_psi(
    offsets: Longs, forms: IntColumn, is_part: FloatColumn, logits: DoubleColumn, presences: DoubleColumn
) -> tuple[Array, Array]:
    """Each query's entities, best first, as places in its shortlist; and their ψ in that order.

    ψ is the softmax of the `logits`, times the probability that the KB holds the entity at all, which is the
    logistic of the best entity's `presences`.
    """
    result = np.empty(len(logits), np.int64), np.empty(len(logits))
    order: LongBuffer = result[0]
    psi: DoubleBuffer = result[1]
    leads_part: ByteBuffer = np.zeros(len(logits), np.uint8)
    ranks, parts = Ranks(), Numbering()
    for query in range(len(offsets) - 1):
        start, end = offsets[query], offsets[query + 1]
        if start == end:
            continue
        ranks.size = 0
        for at in range(start, end):
            ranks.append(ranked(logits[at], at - start))
        ranks.sort()
        best, total, of_parts = start + item_of(ranks.values[0]), 0.0, 0.0
        if parts.size:
            parts.clear(0)
        for place in range(start, end):
            order[place] = item_of(ranks.values[place - start])
            at = start + order[place]
            psi[place] = exp(logits[at] - logits[best])
            total += psi[place]
            # The parts of a coordinated name are all right, so the best of each do not compete.
            if is_part[best] and is_part[at] and parts.find(forms[at]) < 0:
                parts.add(forms[at])
                leads_part[place] = True
                of_parts += psi[place]
        scale = 1 / (1 + exp(-presences[best])) / total
        for place in range(start, end):
            psi[place] *= scale * of_parts if leads_part[place] else scale
    return result
