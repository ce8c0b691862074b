from operator import attrgetter

from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink.linking.constrained_linkage import constrained_linkage


def algorithm_1(mentions, mention_edges, entity_edges):
    """The paper's pseudocode, line by line. Mentions are numbers and entities are strings."""
    entities = {entity for _, entity, _ in entity_edges}
    edges = sorted([*entity_edges, *mention_edges], key=lambda edge: -edge[2])
    clusters = {frozenset([node]) for node in [*range(mentions), *entities]}
    linked_at = {}
    for source, target, weight in edges:
        left, right = (next(cluster for cluster in clusters if node in cluster) for node in (source, target))
        if not left & entities or not right & entities:
            clusters = clusters - {left, right} | {left | right}
            if (left | right) & entities:
                linked_at = dict.fromkeys(left | right, weight) | linked_at
    return [
        (min(cluster & entities, default=None), linked_at.get(mention, 0.0), min(cluster - entities))
        for mention in range(mentions)
        for cluster in clusters
        if mention in cluster
    ]


@st.composite
def graphs(draw):
    size = draw(st.integers(1, 9))
    mention = st.integers(0, size - 1)
    weight = st.sampled_from([0.0, 0.25, 0.5, 1.0]) | st.floats(0, 1)  # with many ties
    phi = draw(st.lists(st.tuples(mention, mention, weight), max_size=20))
    return size, phi, draw(st.lists(st.tuples(mention, st.sampled_from("ABCD"), weight), max_size=12))


@settings(max_examples=500)
@given(graphs())
def test_equals_the_literal_algorithm(graph):
    assert [(a.entity, a.strength, a.first) for a in constrained_linkage(*graph)] == algorithm_1(*graph)


@given(graphs())
def test_only_a_mentions_best_entity_edge_matters(graph):
    size, phi, psi = graph
    best = {}
    for position, (mention, _, weight) in enumerate(psi):
        if mention not in best or weight > psi[best[mention]][2]:
            best[mention] = position
    fields = attrgetter("entity", "first", "strength", "step", "via", "root")
    of_best = constrained_linkage(size, phi, [psi[i] for i in sorted(best.values())])
    assert list(map(fields, of_best)) == list(map(fields, constrained_linkage(*graph)))


def test_a_mention_follows_its_neighbour_past_its_own_candidate():
    links = constrained_linkage(3, [(0, 1, 0.8), (1, 2, 0.7)], [(0, "A", 0.9), (1, "B", 0.6), (2, "B", 0.95)])
    assert [(link.entity, link.strength) for link in links] == [("A", 0.9), ("A", 0.8), ("B", 0.95)]
