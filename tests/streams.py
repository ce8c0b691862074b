"""Small streams of vectors, for the tests of the clustering algorithms."""

from random import Random

import numpy as np
from hypothesis import strategies as st

from spacy_clusterlink.streaming.clustering.clusters import Entry
from spacy_clusterlink.streaming.clustering.ids import last_values
from spacy_clusterlink.streaming.memory.vectors import Block, dense_block, sparse_block

KINDS = ("sparse", "dense", "mixed")

# Few values, so that there are many ties, repeats and zero vectors.
points = st.lists(st.lists(st.sampled_from([0, 0, 1, 2]), min_size=4, max_size=4), min_size=1, max_size=30)


def entry(row, kind="sparse", name=None):
    name = name or str(list(row))
    if kind == "sparse":
        vector = (sparse_block({feature: float(weight) for feature, weight in enumerate(row) if weight}),)
    elif kind == "dense":
        vector = (dense_block(row),)
    else:
        unit = dense_block(row).weight_array()
        vector = (Block(np.arange(2, dtype=np.uint64).tobytes(), unit[:2].tobytes()), Block(None, unit[2:].tobytes()))
    return Entry(name, "", name, vector)


def run(stream, entries, after_each=lambda: None):
    """The final ids, with each entry as a document."""
    results = []
    for each in entries:
        results.append(stream.add_entries([each]))
        after_each()
    last = last_values(result.merged for result in results)
    return [last.get(result.clusters[0], result.clusters[0]) for result in results]


def documents(count, seed=0):
    """Records whose names repeat, vary and bridge each other, so that clusters merge. A gold id is a name's core."""
    random = Random(seed)
    words = ["".join(random.choices("bdfgklmnprtvz", k=6)) for _ in range(count + 3)]
    made = []
    for number in range(count):
        text, spans = "", []
        for _ in range(random.randrange(5)):
            core = random.randrange(number // 3 + 1)
            extra = random.sample(words, random.randrange(2))
            name = " ".join([*extra, *words[3 * core : 3 * core + 3]])
            text += "we saw "
            spans.append({"start": len(text), "end": len(text) + len(name), "kb_ids": [f"E{core}"]})
            text += f"{name} . "
        made.append({"id": number, "text": text, "spans": spans})
    return made


def people(count, seed=0):
    """Records with namesakes, whose contexts overlap now and then, and towns with and without qualifiers."""
    random = Random(seed)
    topics = [["".join(random.choices("bdfgklmnprtvz", k=6)) for _ in range(8)] for _ in range(4)]
    made = []
    for number in range(count):
        name = random.choice(["Y. Wang", "Y. J. Wang", "John Smith", "Norvale"])
        region = random.choice(["", ", Texas", ", France"]) if name == "Norvale" else ""
        words = [word for topic in random.sample(topics, random.choice([1, 1, 2])) for word in random.sample(topic, 4)]
        text = f"{name}{region} . {' '.join(words)}"
        made.append({"id": number, "text": text, "spans": [{"start": 0, "end": len(name)}]})
    return made
