import copy
import gc
import multiprocessing
import pickle
import sys
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest
import spacy
from helpers import KB, SAMPLES, clusters, marked, partition, pipeline
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from spacy.lookups import Lookups
from spacy.tokens import DocBin
from spacy.training import Example
from streams import documents

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.pipeline import pipeline_linker as records_module
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker
from spacy_clusterlink.streaming import rewinding
from spacy_clusterlink.streaming.clustering import clusters as clusters_module
from spacy_clusterlink.streaming.clustering import profiles
from spacy_clusterlink.streaming.encoders import conventions, full_names, name_vectors, shapes
from spacy_clusterlink.streaming.storage import locked
from spacy_clusterlink.text import normalize
from spacy_clusterlink.text.names import parsing, words

VOCAB = spacy.blank("en").vocab
BRIDGED = ["{red oak leaf gall}", "{tiny oak leaf gall}", "{oak leaf gall} or {oak leaf galls}"]


@spacy.registry.misc("tests.letters")
def letter_counts(letters: str = "abcdefghijklmnopqrstuvwxyz"):
    return lambda spans: np.array([[span.text.count(letter) for letter in letters] for span in spans])


@spacy.registry.misc("tests.smallest")
def smallest_cluster():
    return lambda memory: min(memory.oldest(), key=lambda held: held.cluster_size)


CONFIGS = [
    *({"policy": policy} for policy in ("window", "cache", "diversity", "diversity-cache", "tests.smallest")),
    *({"algorithm": "grinch", "policy": policy} for policy in ("window", "diversity", "tests.smallest")),
    {"algorithm": "greedy"},
    {"algorithm": "nearest", "regain_ids": False},
    {"encoder": "features"},
    {"encoder": "features", "algorithm": "grinch"},
    {"encoder": {"@misc": "tests.letters"}, "threshold": 0.93},
    {"encoder": "tests.letters", "algorithm": "grinch", "threshold": 0.93},
]


def stream(**config):
    nlp = spacy.blank("en", vocab=VOCAB)
    return nlp, nlp.add_pipe("streaming_coref", config=config)


def doc_of(nlp, record):
    doc = nlp.make_doc(record["text"])
    doc.ents = [doc.char_span(span["start"], span["end"], "NAME") for span in record["spans"]]
    return doc


def run(nlp, records, **options):
    docs = nlp.pipe((doc_of(nlp, record) for record in records), **options)
    return [([ent._.cluster for ent in doc.ents], doc._.merged) for doc in docs]


@pytest.mark.slow
@pytest.mark.parametrize("config", CONFIGS, ids=str)
@settings(max_examples=3)
@given(st.integers(0, 1000), st.integers(1, 25), st.integers(0, 60), st.integers(1, 70))
def test_neither_batch_size_nor_a_restart_changes_anything(config, seed, limit, stop, batch_size):
    records = documents(60, seed)
    nlp, pipe = stream(limit=limit, **config)
    expected = []
    for record in records:
        doc = nlp(doc_of(nlp, record))
        expected.append(([ent._.cluster for ent in doc.ents], doc._.merged))
        assert pipe.held <= limit
    pipe.reset()
    before = run(nlp, records[:stop], batch_size=batch_size)
    resumed, resumed_pipe = stream(limit=limit, **config)
    resumed_pipe.from_bytes(pipe.to_bytes())
    assert before + run(resumed, records[stop:], batch_size=batch_size) == expected


def test_a_merge_is_reported_and_resolved_and_survives_a_docbin():
    nlp, pipe = stream(algorithm="greedy")
    docs = DocBin(docs=[nlp(marked(nlp, text)) for text in BRIDGED], store_user_data=True).to_bytes()
    first, second, third = DocBin().from_bytes(docs).get_docs(spacy.blank("en").vocab)
    older, newer = first.ents[0]._.cluster, second.ents[0]._.cluster
    assert older != newer and older.startswith("NIL:") and first.ents[0].kb_id_ == "NIL"
    assert (dict(second._.merged), dict(third._.merged)) == ({}, {newer: older})
    assert [ent._.cluster for ent in third.ents] == [older, older]
    assert [pipe.resolve(id_) for id_ in (newer, older, "D001241")] == [older, older, "D001241"]
    pipe.reset()
    assert (pipe.held, pipe.resolve(newer)) == (0, newer)


def test_after_a_linker_it_keeps_the_links_and_the_documents_clusters():
    nlp = pipeline(("cluster_linker", {"kb": KB}), "streaming_coref")
    linker = pipeline(("cluster_linker", {"kb": KB}))
    text = "{Duchenne muscular dystrophy} and {zorblax} ({Quixol}) ."
    alone, first, second = linker(marked(linker, text)), nlp(marked(nlp, text)), nlp(marked(nlp, "More {zorblax} ."))
    assert first.ents[0]._.cluster == first.ents[0].kb_id_ == alone.ents[0].kb_id_ != "NIL"
    assert alone.ents[1]._.cluster == alone.ents[2]._.cluster
    assert first.ents[1]._.cluster == first.ents[2]._.cluster == second.ents[0]._.cluster


def test_span_groups_may_overlap_and_repeat():
    nlp, pipe = stream(spans_key="sc")
    doc = nlp.make_doc("lung cancer and lung")
    doc.spans["sc"] = [doc[3:4], doc[0:2], doc[0:1], doc[0:2]]
    assert partition(span._.cluster for span in nlp(doc).spans["sc"]) == [0, 1, 0, 1]
    assert pipe.held == 3
    assert nlp("No group here.")._.merged == {}


def test_a_saved_pipeline_goes_on_with_its_stream(tmp_path):
    records = documents(80)
    nlp, _ = stream(limit=30, policy={"@misc": "tests.smallest"})
    run(nlp, records[:40])
    nlp.to_disk(tmp_path)
    assert run(spacy.load(tmp_path), records[40:]) == run(nlp, records[40:])
    with pytest.raises(ClusterlinkError, match="has limit 30, not 31"):
        spacy.load(tmp_path, config={"components.streaming_coref.limit": 31})


def test_a_state_knows_a_registered_functions_arguments():
    nlp, pipe = stream(encoder={"@misc": "tests.letters", "letters": "abc"})
    clusters(nlp, "{cab}")
    with pytest.raises(ClusterlinkError, match=r"abc.*not.*xyz"):
        stream(encoder={"@misc": "tests.letters", "letters": "xyz"})[1].from_bytes(pipe.to_bytes())


def test_every_damaged_byte_is_noticed_and_the_live_stream_stays():
    nlp, pipe = stream()
    clusters(nlp, *BRIDGED)
    saved = pipe.to_bytes()
    flipped = [saved[:at] + bytes([saved[at] ^ 1]) + saved[at + 1 :] for at in range(0, len(saved), 7)]
    for damaged in (*flipped, saved[:-1], saved + b"\0", b""):
        with pytest.raises(ClusterlinkError, match="damaged"):
            pipe.from_bytes(damaged)
    with pytest.raises(ClusterlinkError, match=r"format version 4.*Upgrade"):
        pipe.from_bytes(saved.replace(b'"version": 3', b'"version": 4'))
    assert pipe.held == 4


def test_saving_into_a_folder_in_use_is_refused(tmp_path):
    with locked(tmp_path), pytest.raises(ClusterlinkError, match="another process"):
        stream()[1].to_disk(tmp_path)


@pytest.mark.parametrize("method", ["fork", pytest.param("spawn", marks=pytest.mark.slow)])
def test_workers_are_refused(monkeypatch, method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"this system cannot {method}")
    monkeypatch.setattr(spacy.language, "mp", multiprocessing.get_context(method))
    nlp = pickle.loads(pickle.dumps(pipeline("streaming_coref")))
    with pytest.raises(ValueError, match="cannot run with n_process above 1"):
        list(nlp.pipe(["a", "b"], n_process=2))


def test_workers_may_run_the_other_components():
    nlp = pipeline("streaming_coref")
    docs = nlp.pipe([marked(nlp, "{oak}"), marked(nlp, "{oaks}")], n_process=2, disable=["streaming_coref"])
    assert partition(doc.ents[0]._.cluster for doc in nlp.get_pipe("streaming_coref").pipe(docs)) == [0, 0]


def test_a_copy_that_is_sent_to_a_pool_follows_its_own_stream():
    nlp, records = pipeline("streaming_coref"), documents(5)
    with multiprocessing.Pool(1) as pool:
        assert pool.apply(run, (nlp, records)) == run(nlp, records)


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda nlp: pickle.loads(pickle.dumps(nlp))], ids=["deep", "pickle"])
def test_a_copy_goes_on_like_the_original(copier):
    nlp, records = pipeline(("streaming_coref", {"limit": 30})), documents(40)
    run(nlp, records[:20])
    copied = copier(nlp)
    assert run(copied, records[20:]) == run(nlp, records[20:])


@pytest.mark.parametrize("config", [{}, {"encoder": {"@misc": "tests.letters", "letters": "aeo"}}], ids=str)
def test_a_sourced_component_lets_its_first_pipeline_go_and_is_the_same_after_saving(tmp_path, config):
    source, nlp, records = stream(limit=30, **config)[0], spacy.blank("en"), documents(40)
    nlp.add_pipe("streaming_coref", "renamed", source=source)
    source = weakref.ref(source)
    gc.collect()
    assert source() is None
    run(nlp, records[:20])
    nlp.to_disk(tmp_path)
    assert run(spacy.load(tmp_path), records[20:]) == run(nlp, records[20:])


def test_a_state_knows_the_value_of_a_variable_in_a_block():
    config = stream(encoder={"@misc": "tests.letters"})[0].config
    config["paths"]["letters"] = "abc"
    config["components"]["streaming_coref"]["encoder"]["letters"] = "${paths.letters}"
    nlp = spacy.util.load_model_from_config(spacy.util.load_config_from_str(config.to_str(interpolate=False)))
    clusters(nlp, "{cab}")
    _, same = stream(encoder={"@misc": "tests.letters", "letters": "abc"})
    assert same.from_bytes(nlp.get_pipe("streaming_coref").to_bytes()).held == 1


@pytest.fixture
def frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("algorithm", ["greedy", "grinch"])
def test_threads_take_turns(frequent_switches, tmp_path, algorithm):
    nlp, pipe = stream(limit=15, algorithm=algorithm)
    parts = [[doc_of(nlp, record) for record in documents(30, seed)] for seed in range(4)]
    jobs = [
        lambda: [nlp(doc) for doc in parts[0]],
        lambda: [nlp(doc) for doc in parts[1]],
        lambda: list(nlp.pipe(parts[2])),
        lambda: [stream(limit=15, algorithm=algorithm)[1].from_bytes(pipe.to_bytes()) for _ in range(5)],
        lambda: [pipe.to_disk(tmp_path) for _ in range(5)],
        lambda: [pipe.to_disk(tmp_path) for _ in range(5)],
    ]
    with ThreadPoolExecutor(len(jobs)) as threads:
        list(threads.map(lambda job: job(), jobs))
        assert pipe.stream.clusters.seen == sum(len(doc.ents) for part in parts[:3] for doc in part)
        list(threads.map(lambda job: job(), [lambda: list(nlp.pipe(parts[3])), *[pipe.reset] * 5]))
    assert all(ent._.cluster for part in parts for doc in part for ent in doc.ents)


def bridged_examples(nlp):
    examples = []
    for text in BRIDGED:
        gold = marked(nlp, text)
        gold.ents = [gold.char_span(ent.start_char, ent.end_char, ent.label, "gall") for ent in gold.ents]
        examples.append(Example(marked(nlp, text), gold))
    return examples


def test_training_and_dev_documents_never_reach_the_stream():
    nlp, pipe = stream(algorithm="greedy")
    clusters(nlp, "{elm}")
    assert nlp.evaluate(bridged_examples(nlp))["stream_conll_f"] == 1
    nlp.update(bridged_examples(nlp), annotates=["streaming_coref"])
    assert pipe.held == 1


def test_the_stream_does_not_help_an_evaluation():
    (nlp, _), (fresh, _) = stream(algorithm="greedy"), stream(algorithm="greedy")
    clusters(nlp, BRIDGED[2])  # it would join the other two
    examples = bridged_examples(nlp)[:2]
    assert nlp.evaluate(examples)["stream_conll_f"] == fresh.evaluate(examples)["stream_conll_f"] < 1


@pytest.mark.parametrize("config", [{}, {"algorithm": "grinch"}, {"encoder": "tests.letters"}], ids=str)
@settings(max_examples=4)
@given(st.integers(0, 1000), st.integers(1, 40), st.lists(st.sampled_from(["call", "pipe", "evaluate"]), min_size=8))
def test_evaluations_change_nothing_that_follows(config, seed, limit, steps):
    (nlp, _), (undisturbed, _) = stream(limit=limit, **config), stream(limit=limit, **config)
    acronym = {"text": "polymerase chain reaction (PCR)", "spans": [{"start": 27, "end": 30}]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rewinding, "_BYTES_A_MENTION", 300)
        for number, step in enumerate(["pipe", *steps[:12], "evaluate"]):
            records = documents(3, seed + number)
            if step == "evaluate":
                nlp.evaluate([Example(doc_of(nlp, record), doc_of(nlp, record)) for record in (*records, acronym)])
            elif step == "pipe":
                assert run(nlp, records) == run(undisturbed, records)
            else:
                for record in records:
                    nlp(doc_of(nlp, record)), undisturbed(doc_of(nlp, record))
    records = [{"text": "PCR", "spans": [{"start": 0, "end": 3}]}, *documents(10, seed)]
    assert run(nlp, records) == run(undisturbed, records)


def test_scored_documents_stay_if_others_came_after_them(caplog):
    nlp, pipe = stream(algorithm="greedy")
    examples = bridged_examples(nlp)
    list(nlp.pipe(example.predicted for example in examples))
    clusters(nlp, "{elm}")
    assert pipe.score(examples)["stream_conll_f"] == 1
    assert pipe.held == 5 and "stay in the stream" in caplog.text


def test_a_stream_that_is_too_large_to_copy_says_that_dev_documents_stay(monkeypatch, caplog):
    monkeypatch.setattr(rewinding, "MOST_COPIED", 1)
    nlp, pipe = stream()
    clusters(nlp, "{elm} and {ash}")
    nlp.evaluate(bridged_examples(nlp))
    assert pipe.held == 6 and "stay in the stream" in caplog.text


def test_initialize_fits_the_idf_which_outlasts_a_reset_and_a_reload(tmp_path):
    texts = ["{mercury} is of the of the of the sky", "{mercury} is of the of the of the metal"]
    nlp, pipe = stream(encoder="features", threshold=0.95)
    nlp.initialize()  # with no examples, there is nothing to fit
    assert clusters(nlp, *texts) == [0, 0]
    pipe.reset()
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc(text), {}) for text in ("sky", "metal")])
    pipe.reset()
    nlp.to_disk(tmp_path)
    assert clusters(spacy.load(tmp_path, config={"components.streaming_coref.limit": 5}), *texts) == [0, 1]


@pytest.mark.parametrize(
    "rows",
    [
        lambda spans: [{span.text[0]: 1} for span in spans],
        lambda spans: [[span.text[0] == "a", span.text[0] == "b"] for span in spans],
        lambda spans: sparse.csr_matrix([[3.0 * (span.text[0] == letter) for letter in "ab"] for span in spans]),
    ],
    ids=["dicts", "lists", "scipy"],
)
def test_a_registered_encoder_may_give_any_kind_of_rows(rows):
    spacy.registry.misc.register("tests.rows", func=lambda: rows)
    assert clusters(stream(encoder="tests.rows")[0], "{ash} {beech}", "{birch} {alder}") == [0, 1, 1, 0]


def test_a_registered_algorithm_and_policy_decide():
    spacy.registry.misc.register("tests.first", func=lambda: lambda memory: list(memory.oldest())[:1])
    assert clusters(stream(algorithm="tests.first")[0], "{ash} {beech}") == [0, 0]
    texts = ["{ash} {ash} {beech} {elm} {oak} {ash}"]
    assert clusters(stream(policy="tests.smallest", limit=3, regain_ids=False)[0], *texts)[-1] == 0
    assert clusters(stream(policy="window", limit=3, regain_ids=False)[0], *texts)[-1] != 0


@pytest.mark.parametrize(
    ("setting", "function", "message"),
    [
        ("encoder", lambda spans: [], "0 rows for 1 spans"),
        ("encoder", lambda spans: None, "unusable rows"),
        ("encoder", lambda spans: [[float("nan")]], "not finite"),
        ("encoder", lambda spans: [[1] * len(spans[0].text)], "changed the size"),
        ("policy", lambda memory: 0, "policy returned int"),
        ("policy", lambda memory: next(memory.most_similar(0.99)), "policy returned nothing"),
        ("algorithm", lambda memory: None, "algorithm returned nothing"),
        ("algorithm", lambda memory: ["ash"], "algorithm returned str"),
    ],
)
def test_a_faulty_registered_function_is_named(setting, function, message):
    spacy.registry.misc.register("tests.faulty", func=lambda: function)
    with pytest.raises(ClusterlinkError, match=message):
        clusters(stream(limit=1, **{setting: "tests.faulty"})[0], "{ash}", "{beech}")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"limit": 0}, "at least 1"),
        ({"threshold": 80}, "from 0 to 1"),
        ({"policy": "lru"}, "window, cache, diversity, diversity-cache"),
        ({"encoder": "bert"}, "names, features"),
        ({"algorithm": "kmeans"}, "greedy, nearest, grinch"),
        ({"algorithm": "grinch", "policy": "cache"}, "window or diversity"),
    ],
)
def test_bad_settings_fail_when_the_component_is_added(config, message):
    with pytest.raises(ClusterlinkError, match=message):
        stream(**config)


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["constrained", "grinch"])
def test_nothing_grows_in_memory_zones(monkeypatch, algorithm):
    monkeypatch.setattr(profiles, "MIN_TABLE_SIZE", 5)
    monkeypatch.setattr(clusters_module, "MIN_TABLE_SIZE", 5)
    monkeypatch.setattr(full_names, "_KNOWN_ACRONYMS", 5)
    nlp, random = pipeline(("streaming_coref", {"limit": 20, "algorithm": algorithm})), Random(0)

    def size_after(count):
        for _ in range(count):
            a, b, c, d, e = ("".join(random.choices("bdfgklmnprtvz", k=6)) for _ in range(5))
            with nlp.memory_zone():
                nlp(marked(nlp, f"{{{a} {b} {c} {d}}} , {{{b} {c} {d} {e}}} , {{{b} {c} {d}}} , {{{a.upper()}}}"))
        for cached in (
            conventions.conventional_entry,
            conventions.tidied,
            conventions.is_simple,
            shapes.shape_of,
            name_vectors.name_entry,
            parsing.parse,
            words.is_technical,
            words.may_name_a_person,
            words.sound,
            name_vectors._marker,
            name_vectors._word_features,
            normalize.query_words,
        ):  # bounded, but far from full
            cached.cache_clear()
        gc.collect()
        ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/spacy_clusterlink/*")])
        return sum(trace.size for trace in ours.traces), len(nlp.vocab.strings)

    for doc in nlp.pipe(marked(nlp, "{warm} {warmer}") for _ in range(2)):  # so that first imports are not traced
        assert doc.ents[0]._.cluster
    tracemalloc.start()
    try:
        (early, early_strings), (late, late_strings) = size_after(100), size_after(400)
    finally:
        tracemalloc.stop()
    assert late_strings == early_strings
    assert late - early < 25 * 1600  # bytes for each later mention. Arrays double and shrink by less.


@pytest.mark.parametrize("name", ["greedy", "grinch"])
def test_a_stream_of_format_1_opens_whole(name):
    """The samples hold `documents(40)`, and are never remade."""
    config = {"greedy": {}, "grinch": {"algorithm": "grinch", "encoder": "features"}}[name]
    (stored, stored_pipe), (live, _) = stream(limit=12, **config), stream(limit=12, **config | {"algorithm": name})
    stored_pipe.from_bytes((SAMPLES / f"stream-v1-{name}.state").read_bytes())
    run(live, documents(40))
    assert stored_pipe.held == 12
    assert name != "greedy" or stored_pipe.resolve("NIL:c45f0cff387d1b78") == "NIL:eb447333861f1b4c"
    assert run(stored, documents(40)[::-1]) == run(live, documents(40)[::-1])


@pytest.mark.parametrize("by_command", [True, False])
def test_new_words_stay_in_neither_the_strings_nor_the_lemmatizer(monkeypatch, by_command):
    monkeypatch.setattr(records_module, "_WARM_UP", 0)
    nlp = pipeline("attribute_ruler", ("lemmatizer", {"mode": "rule"}), "streaming_coref")
    nlp.get_pipe("attribute_ruler").add([[{}]], {"POS": "NOUN"})
    lookups = Lookups()
    lookups.add_table("lemma_rules", {"noun": [["s", ""]]})
    nlp.get_pipe("lemmatizer").initialize(lookups=lookups)
    nlp("words")
    assert nlp.get_pipe("lemmatizer").cache
    linker, strings = PipelineLinker(nlp) if by_command else None, len(nlp.vocab.strings)
    texts = [f"word{number}s" for number in range(40)]
    if linker:
        assert len(list(linker.link(texts))) == 40
    else:
        with nlp.memory_zone():
            assert [doc[0].lemma_ for doc in nlp.pipe(texts)] == [text[:-1] for text in texts]
    assert (len(nlp.vocab.strings), nlp.get_pipe("lemmatizer").cache) == (strings, {})


@pytest.mark.slow
def test_a_long_mention_takes_no_more_room_than_a_short_one():
    nlp, pipe = stream()
    clusters(nlp, "{" + " ".join(f"w{number}" for number in range(20_000)) + "}")
    assert len(pipe.to_bytes()) < 30_000
