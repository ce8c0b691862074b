"""Turn the logits of the shortlisted entities into ψ."""

import cython
import numpy as np
from cython.cimports.libc.math import exp
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    DoubleBuffer,
    DoubleColumn,
    Doubles,
    FloatColumn,
    IntColumn,
    LongBuffer,
    Longs,
    check_span,
    float32,
    untracked,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked

from ..types import Array


def weighed_rows(values: cython.const[float32][:, ::1], weights: cython.const[cython.double][:, ::1]) -> Array:
    """The products of each row with two rows of weights.

    A matrix product's rounding depends on a row's place, and would break ties differently in each batch.
    """
    result = np.zeros((2, len(values)))
    products: cython.double[:, ::1] = result
    width = values.shape[1]
    check_span(1, width, weights.shape[1])  # so that the pointers are safe
    first, second = cython.address(weights[0, 0]), cython.address(weights[1, 0])
    for row in range(len(values)):
        own = cython.address(values[row, 0])
        sums: cython.double[4] = [0, 0, 0, 0]  # which do not wait for each other
        for pair in range(width // 2):
            for lane in range(2):
                sums[lane] += own[2 * pair + lane] * first[2 * pair + lane]
                sums[2 + lane] += own[2 * pair + lane] * second[2 * pair + lane]
        if width % 2:
            sums[0] += own[width - 1] * first[width - 1]
            sums[2] += own[width - 1] * second[width - 1]
        products[0, row], products[1, row] = sums[0] + sums[1], sums[2] + sums[3]
    return result


def scored_ids(offsets: Longs, ids: list, order: Longs, psi: Doubles) -> list:
    """For each query, pairs of an id and its ψ, from the `ids` of its shortlist and the result of `ranked_psi`."""
    result = []
    for query in range(len(ids)):
        own: tuple = ids[query]
        result.append([untracked((own[order[at]], psi[at])) for at in range(offsets[query], offsets[query + 1])])
    return result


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
