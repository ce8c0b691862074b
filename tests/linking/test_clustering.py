from itertools import pairwise, permutations

from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.linking.clustering import assignments, link_nodes
from spacy_clusterlink.linking.entity_affinity import Ranking
from spacy_clusterlink.linking.graph import Edge

WEIGHTS = st.sampled_from([0.1, 0.3, 0.5, 0.7, 0.9])
SIZE = 5
RANKINGS = st.lists(
    st.builds(Ranking, st.lists(st.tuples(st.sampled_from("AB"), WEIGHTS), max_size=1)), min_size=SIZE, max_size=SIZE
)
PAIRS = st.dictionaries(st.sampled_from([(a, b) for a in range(SIZE) for b in range(a)]), WEIGHTS)
VERDICTS = st.lists(WEIGHTS, min_size=SIZE, max_size=SIZE)


@given(RANKINGS, PAIRS, VERDICTS, WEIGHTS)
def test_a_score_is_the_best_path_and_a_cluster_abstains_as_a_whole(rankings, pairs, verdicts, threshold):
    edges = [Edge(*pair, weight, weight) for pair, weight in pairs.items()]
    weights = pairs | {pair[::-1]: weight for pair, weight in pairs.items()}
    found = assignments(rankings, edges)
    roots = {each.root: verdicts[each.root] for each in found if each.root is not None}
    links = link_nodes(rankings, edges, threshold, lambda _: roots)

    def best_path(node):
        fellows = [other for other in range(SIZE) if other != node and found[other].entity == found[node].entity]
        paths = [(node, *rest) for length in range(SIZE) for rest in permutations(fellows, length)]
        return max(min([roots.get(p[-1], 0), *(weights.get(s, 0) for s in pairwise(p))]) for p in paths)

    for node, link in enumerate(links):
        score = best_path(node)
        assert link.scores[:1] == ([(found[node].entity, score)] if score >= threshold else [])
        if link.scores:
            steps = []
            while links[node].via is not None:
                steps.append(weights[node, links[node].via])
                assert links[node].step == steps[-1]
                node = links[node].via
            assert min([*steps, roots[node]]) == score
    for (a, b), weight in pairs.items():
        if weight >= threshold and found[a].entity == found[b].entity:
            assert bool(links[a].scores) == bool(links[b].scores)
