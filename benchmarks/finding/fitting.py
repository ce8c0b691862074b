"""Fit the finder's weights by penalised logistic regression, within their limits."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix, diags, hstack
from scipy.special import expit

from spacy_clusterlink.linking.finding.weights import FinderWeights

from . import limits
from .examples import Example

PENALTY = 0.5
PENALTY_ON_DIFFERENCES = 1.0  # between a feature's weights for terms and for proper names


class Table(NamedTuple):
    names: list[str]
    features: Any  # a row for each example: its features as a term, and then as a proper name
    labels: Any
    weights: Any

    def rows(self, chosen: Any) -> "Table":
        return Table(self.names, self.features[chosen], self.labels[chosen], self.weights[chosen])


def table_of(examples: Sequence[Example]) -> Table:
    columns = {name: column for column, name in enumerate(dict.fromkeys(limits.named()))}
    indices, values, offsets = [], [], [0]
    for proposal, _, _ in examples:
        for name, value in (*proposal.naming.features.items(), *proposal.features.items()):
            if value:
                indices.append(columns.setdefault(name, len(columns)))
                values.append(value)
        offsets.append(len(values))
    features = csr_matrix((np.array(values, float), indices, offsets), (len(examples), len(columns)))
    properness = np.array([example.proposal.properness for example in examples]).round(2)
    both = hstack([diags(1 - properness) @ features, diags(properness) @ features], "csr")
    both.eliminate_zeros()
    return Table(list(columns), both, *np.array([example[1:] for example in examples], float).T)


def fit(table: Table, start: FinderWeights) -> FinderWeights:
    names, features, labels, weights = table
    size, turned = len(names), features.T.tocsr()
    # Each weight is measured in units that give the loss about the same curvature in all directions.
    units = 1 / np.sqrt(0.05 * (turned.multiply(turned) @ weights) + 2 * PENALTY + 2 * PENALTY_ON_DIFFERENCES)

    def loss(scaled: Any) -> tuple[float, Any]:
        both = scaled * units
        logits, difference = features @ both, both[size:] - both[:size]
        value = weights @ (np.logaddexp(0, logits) - labels * logits)
        slope = turned @ (weights * (expit(logits) - labels)) + 2 * PENALTY * both
        slope += 2 * PENALTY_ON_DIFFERENCES * np.concatenate([-difference, difference])
        return value + PENALTY * both @ both + PENALTY_ON_DIFFERENCES * difference @ difference, slope * units

    bounds = np.array([limits.bounds(name, is_proper) for is_proper in (False, True) for name in names])
    first = np.array([known.get(name, 0.0) for known in start[:2] for name in names]).clip(*bounds.T)
    found = minimize(
        loss,
        first / units,
        jac=True,
        method="L-BFGS-B",
        bounds=bounds / units[:, None],
        options={"ftol": 1e-7, "maxcor": 30},
    )
    term, proper = ((found.x * units).round(2) + 0.0).reshape(2, size).tolist()
    order = sorted(range(size), key=names.__getitem__)
    return start._replace(term={names[at]: term[at] for at in order}, proper={names[at]: proper[at] for at in order})
