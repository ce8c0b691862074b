from helpers import partition
from hypothesis import given
from hypothesis import strategies as st
from streams import entry, points, run

from spacy_clusterlink.streaming.clustering.spanning_tree import SpanningTree
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream


@given(points, st.sampled_from(["dense", "mixed"]))
def test_a_cut_gives_the_greedy_algorithms_clusters(rows, kind):
    entries = [entry(row, kind) for row in rows]
    tree = SpanningTree([each.vector for each in entries])
    for threshold in (0, 0.5, 0.8, 1):
        stream = Stream(Settings(threshold=threshold))
        assert partition(tree.clusters(stream.algorithm.threshold).tolist()) == partition(run(stream, entries))
