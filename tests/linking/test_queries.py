"""Queries are the keys of the caches of candidates."""

import pickle
from itertools import product

from spacy_clusterlink.linking.queries import query_of


def queries():
    plain = query_of("London", "London", None)
    return [
        plain,
        plain.placed("Ontario"),
        plain.holding("Don"),
        query_of("london", "london", None),
        query_of("London", "LDN", None),
        query_of("London", "London", frozenset({"city"})),
        query_of("London", "London", None, "London."),
    ]


def test_queries_are_equal_only_if_all_that_decides_their_candidates_is():
    for (first, one), (second, other) in product(enumerate(queries()), enumerate(queries())):
        assert (one == other) == (first == second) != (one != other)


def test_a_query_is_the_same_key_after_it_is_sent_to_a_worker():
    places = {query: place for place, query in enumerate(queries())}
    assert [places[query] for query in pickle.loads(pickle.dumps(queries()))] == list(range(len(queries())))
