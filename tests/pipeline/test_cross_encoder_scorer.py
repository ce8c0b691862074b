import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from helpers import NEURAL, SAMPLES, clusterlink, links, marked, pipeline, records, results, write_jsonl
from scipy.special import expit
from spacy.tokens import DocBin
from spacy.training import Example
from training_data import EXHAUSTIVE, KB, SCREENED, TEXTS, examples, record, scorer_pipeline, train

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker
from spacy_clusterlink.learn.scoring.graph import Batch, Marked
from spacy_clusterlink.pipeline.mentions import stored_affinities
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*not calibrated")]

UNLABELLED = ["ice {cold} {chill} {cat}", "ill {cold} {grippe} {rex} {dog}"]
GOLD = [["cold", "cold", "cat"], ["flu", "flu", "dog", "dog"]]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    entities = [Entity(id_, text.split("|")[0], text.split("|")[1:], [id_.upper()]) for id_, text in KB.items()]
    return str(KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb")).path)


@pytest.fixture(scope="module")
def paper(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, EXHAUSTIVE, nil=False)
    return nlp, train(nlp, 60)


@pytest.fixture(scope="module")
def screened(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, SCREENED, dense=True, nil=False)
    # Only a cross-encoder can tell these apart. They recur, so that leaving one out does not give its label away.
    bare = [text + " " * number for text in ("ice {cold=cold}", "ill {cold=flu}") for number in range(8)]
    return nlp, train(nlp, 40, [*TEXTS, *bare])


@pytest.fixture(params=["paper", "screened"])
def nlp(request):
    return request.getfixturevalue(request.param)[0]


@pytest.mark.parametrize("recipe", ["paper", "screened"])
def test_it_overfits(request, recipe):
    nlp, losses = request.getfixturevalue(recipe)
    assert losses[-1] < losses[0] / 5
    assert [links(nlp, text) for text in UNLABELLED] == GOLD


def test_the_screened_cross_encoder_reads_the_context(screened):
    assert [links(screened[0], text) for text in ("ice {cold}", "ill {cold}")] == [["cold"], ["flu"]]


def test_a_found_mention_is_read_in_its_context_and_keeps_its_bearers(screened):
    nlp = spacy.util.load_model_from_config(screened[0].config).from_bytes(screened[0].to_bytes())
    nlp.add_pipe("mention_finder", first=True, config={"threshold": 0.05})
    docs = [nlp(text) for text in ("ice cold", "ill cold")]
    assert [doc.ents[0].kb_id_ for doc in docs] == ["cold", "flu"]
    index = nlp.get_pipe("tfidf_candidates").kb.index
    assert stored_affinities(docs[0], index, None).rankings[0].named == {"cold", "flu"}


def test_clustering_rescues_a_mention_whose_entity_is_no_candidate(paper):
    rex = paper[0](marked(paper[0], UNLABELLED[1])).ents[2]
    assert rex.kb_id_ == "dog" and "dog" not in dict(rex._.candidates)
    assert paper[0].evaluate(examples(paper[0]))["link_independent_acc"] == pytest.approx(6 / 7)


def test_the_papers_loss_by_hand(make_kb, tiny_encoder):
    """One hard negative for each anchor, and a gold cluster whose only spanning tree is its one pair."""
    kb = make_kb(a="abc", b="abcd", c="abce")
    nlp = scorer_pipeline(kb, tiny_encoder, EXHAUSTIVE | {"negatives": 1, "margin": 0.6})
    data = examples(nlp, "{abc=a} {abcx=a} {abcd=b} {abce=c}")
    nlp.initialize(lambda: data)
    scorer, words = nlp.get_pipe("cross_encoder_scorer"), ["abc", "abcx", "abcd", "abce"]
    mentions = [Marked(" ".join(words[:at]), word, " ".join(words[at + 1 :])) for at, word in enumerate(words)]
    expected = 0
    for mention, gold in zip(mentions, [0, 0, 1, 2], strict=True):
        psi = expit(scorer.model.predict(Batch(entities=[(mention, name) for name in ("abc", "abcd", "abce")])))
        expected += np.delete(psi, gold).max() - psi[gold] + 0.6
    for anchor, positive in ((0, 1), (1, 0)):
        phi = expit(scorer.model.predict(Batch(mentions=[(mentions[anchor], other) for other in mentions])))
        expected += phi[2:].max() - phi[positive] + 0.6
    assert scorer.update(data)["cross_encoder_scorer"] == pytest.approx(expected, abs=1e-5)


def test_a_label_is_a_name_for_other_documents_only(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, SCREENED)
    train(nlp, 0, ["a {rex=dog}", "a {rex=dog}", "{tom=cat}", "my {tom=cat}", "our {tom=cat}"])
    assert [dict(ent._.candidates).keys() for ent in nlp(marked(nlp, "{rex} {tom}")).ents] == [{"dog"}, {"cat"}]
    graphs = nlp.get_pipe("cross_encoder_scorer").scoring.training_graphs.values()
    assert [len(graph.choices[0].entities) for graph in graphs] == [0, 1, 1, 1]


def test_only_uncertain_mentions_are_read(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, SCREENED)
    train(nlp, 0, ["{cold=cold} {hound=dog}", "{cold=flu}"])
    graph = next(iter(nlp.get_pipe("cross_encoder_scorer").scoring.training_graphs.values()))
    assert [len(choice.asked) for choice in graph.choices] == [2, 0]


def test_dev_calibrates_both_affinities(paper, tmp_path, kb, tiny_encoder):
    """Where dev contradicts training, confidence must fall. The scales are saved."""

    def confidences(dev_texts):
        nlp = scorer_pipeline(kb, tiny_encoder, EXHAUSTIVE, nil=False)
        scorer = nlp.get_pipe("cross_encoder_scorer")
        dev = [text + " " * number for text in dev_texts for number in range(5)]
        scorer.initialize(lambda: examples(nlp), dev=lambda nlp: examples(nlp, *dev))
        scorer.model.from_bytes(paper[0].get_pipe("cross_encoder_scorer").model.to_bytes())
        nlp.to_disk(tmp_path)
        index = nlp.get_pipe("tfidf_candidates").kb.index
        _, rankings, edges = stored_affinities(spacy.load(tmp_path)(marked(nlp, UNLABELLED[0])), index, None)
        return rankings[0].confidence, edges[0].phi

    agreeing, contradicting = confidences(TEXTS), confidences(["ice {cold=flu} {chill=cold} {cat=cat}"])
    assert min(agreeing) > 0.8 and max(contradicting) < 0.7


def test_mentions_at_the_edges_or_longer_than_the_window(nlp):
    texts = [
        "{cat}",
        "{dog} " + "word " * 3_000 + "{cat}",
        "{" + "hound " * 200 + "dog} {cat}",
        "{\u200b} {cat}",
        "",
        "no",
    ]
    for text in texts:
        doc = nlp(marked(nlp, text))
        assert all(ent.kb_id_ in KB and 0 <= ent._.kb_ents[0][1] <= 1 for ent in doc.ents)
        assert len(doc.ents) == text.count("{")
    data = examples(nlp, "{cold=flu}", "{" + "cold " * 200 + "cold=cold} {chill=cold} {cat=cat} {puss} {x=}", "")
    copy = pickle.loads(pickle.dumps(nlp))
    assert 0 < copy.update(data)["cross_encoder_scorer"] < np.inf


def test_a_new_process_gives_the_same_predictions(nlp, tmp_path):
    nlp.to_disk(tmp_path / "model")
    assert not [
        file
        for file in tmp_path.glob("model/*_*/*")
        if file.is_file() and file.read_bytes()[:2] in (b"PK", b"\x80\x04")
    ]
    file = write_jsonl(tmp_path / "in.jsonl", map(record, UNLABELLED))
    run = clusterlink("link", file, "--model", tmp_path / "model", "--n-process", 2, **NEURAL)
    found = [(span["kb_id"], span["score"]) for each in records(run.stdout) for span in each["spans"]]
    expected = [ent._.kb_ents[0] for text in UNLABELLED for ent in nlp(marked(nlp, text)).ents]
    assert [id_ for id_, _ in found] == [id_ for id_, _ in expected], run.stderr
    assert [score for _, score in found] == pytest.approx([score for _, score in expected], abs=2e-4)


def test_bytes_and_docbins_keep_everything(nlp):
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    expected = results(nlp(marked(nlp, UNLABELLED[1])).ents)
    scored = DocBin(docs=[copy(marked(copy, UNLABELLED[1]), disable=["cluster_linker"])], store_user_data=True)
    (doc,) = DocBin(store_user_data=True).from_bytes(scored.to_bytes()).get_docs(copy.vocab)
    assert results(copy.get_pipe("cluster_linker")(doc).ents) == expected


def test_evaluation_scores_gold_spans_that_the_pipeline_was_not_given(nlp):
    bare = [Example(nlp.make_doc(example.text), example.reference) for example in examples(nlp)]
    assert nlp.evaluate(bare)["link_acc"] == 1.0


@pytest.mark.parametrize("component", ["tfidf_candidates", "cluster_linker"])
def test_types_hold_wherever_they_are_set(nlp, component):
    config = nlp.config.copy()
    config["components"][component]["types"] = {"X": "FLU"}
    typed = spacy.util.load_model_from_config(config).from_bytes(nlp.to_bytes())
    assert links(typed, "ice {cold|X} {chill} {cat}") == ["flu", "cold", "cat"]


def test_an_earlier_link_stays_and_carries(paper):
    doc = marked(paper[0], UNLABELLED[1])
    doc[4].ent_kb_id_ = "cat"
    assert [ent.kb_id_ for ent in paper[0](doc).ents] == ["flu", "flu", "cat", "cat"]


def test_candidates_of_the_users_own_are_the_ones_scored(paper):
    doc = marked(paper[0], "ice {cold}")
    doc.ents[0]._.candidates = [("dog", 1.0)]
    assert paper[0](doc, disable=["tfidf_candidates"]).ents[0].kb_id_ == "dog"


def test_a_trained_scorer_weighs_the_names_that_a_mention_abbreviates(make_kb, tiny_encoder):
    nlp = scorer_pipeline(make_kb(US="United States", ON="Ontario", OR="Oregon"), tiny_encoder, SCREENED)
    train(nlp, 0, ["{Ontario=ON} {Oregon=OR}"])
    assert links(nlp, "in the {U.S.}") == ["US"]


def test_missing_gold_ids_are_counted_before_training(make_kb, tiny_encoder):
    kb = make_kb(Entity("MESH:D1", "cat", alt_ids=["old"]))
    with pytest.warns(UserWarning, match=r"3 of the 5 labelled .*2 ids; the commonest: x \(2\), y \(1\)"):
        train(scorer_pipeline(kb, tiny_encoder, SCREENED), 0, ["{a=x} {b=x} {c=y} {cat=D1} {puss=old} {d=} {e}"])


@pytest.mark.parametrize(("text", "message"), [("{cat} {x=}", "no span with a gold id"), ("{cat=C9}", "none of .* C9")])
def test_a_corpus_with_no_usable_labels_is_an_error(kb, text, message):
    with pytest.raises(ClusterlinkError, match=message):
        train(scorer_pipeline(kb, "never/loaded", SCREENED), 0, [text])


def test_mistakes_in_a_pipeline_are_explained(kb, tiny_encoder, screened, make_kb, tmp_path):
    with pytest.raises(ClusterlinkError, match="Put a tfidf_candidates"):
        train(pipeline(("cross_encoder_scorer", {"model": tiny_encoder})), 0)
    with pytest.raises(ClusterlinkError, match="has not been trained"):
        links(scorer_pipeline(kb, tiny_encoder, SCREENED), "{cat}")
    with pytest.raises(ClusterlinkError, match="trained for another KB"):
        other = scorer_pipeline(make_kb(a="b"), tiny_encoder, SCREENED).get_pipe("cross_encoder_scorer")
        other.from_bytes(screened[0].get_pipe("cross_encoder_scorer").to_bytes())
    screened[0].to_disk(tmp_path)
    with pytest.raises(ClusterlinkError, match="evidence that it now lacks"):
        links(spacy.load(tmp_path, exclude=["dense_candidates"]), "{cat}")


def test_a_damaged_or_newer_component_is_refused(paper, tmp_path):
    paper[0].to_disk(tmp_path)
    folder = tmp_path / "cross_encoder_scorer"
    (folder / "cross-encoders.safetensors").write_bytes(b"cut")
    with pytest.raises(ClusterlinkError, match="safetensors is missing or damaged"):
        spacy.load(tmp_path)
    (folder / "trained.json").write_text('{"version": 2}')
    with pytest.raises(ClusterlinkError, match="Upgrade"):
        spacy.load(tmp_path)


def test_without_the_extra_the_error_gives_the_install_command(paper, tmp_path):
    paper[0].to_disk(tmp_path)
    run = clusterlink("link", "-", "--model", tmp_path, stdin="cat")
    assert run.returncode == 2 and 'pip install ".[neural]"' in run.stderr


def test_a_pipeline_of_format_version_1_links_as_it_did(tmp_path):
    shutil.unpack_archive(SAMPLES / "trained-linker-v1.zip", tmp_path)
    nlp = spacy.load(tmp_path)
    for text, expected in json.loads(Path(tmp_path, "expected.json").read_bytes()).items():
        found = [ent._.kb_ents[0] for ent in nlp(marked(nlp, text)).ents]
        assert found == [(id_, pytest.approx(score, abs=0.002)) for id_, score in expected]


def test_batches_processes_and_caches_change_no_result(tmp_path):
    shutil.unpack_archive(SAMPLES / "trained-linker-v1.zip", tmp_path)
    texts, nlp = list(json.loads(Path(tmp_path, "expected.json").read_bytes())), spacy.load(tmp_path)
    workers = [results(doc.ents) for doc in nlp.pipe([marked(nlp, t) for t in texts * 2], n_process=2, batch_size=3)]
    alone = [results(nlp(marked(nlp, text)).ents) for text in texts[::-1]][::-1]
    assert workers == alone * 2 == [results(doc.ents) for doc in nlp.pipe([marked(nlp, t) for t in texts * 2])]


@pytest.mark.gpu
def test_it_trains_on_a_gpu_and_links_on_a_cpu(kb, tiny_encoder, tmp_path):
    spacy.require_gpu()
    try:
        nlp = scorer_pipeline(kb, tiny_encoder, EXHAUSTIVE, nil=False)
        train(nlp, 100)
        nlp.to_disk(tmp_path)
    finally:
        spacy.require_cpu()
    assert links(spacy.load(tmp_path), UNLABELLED[1]) == GOLD[1]


def test_a_name_that_was_labelled_once_links(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, SCREENED)
    train(nlp, 0)
    assert links(nlp, "{rex} {zzz}") == ["dog", "NIL"]


@pytest.mark.parametrize("without", [[], ["cross_encoder_scorer"]])
def test_a_loaded_linker_links_as_the_trained_pipeline_does(nlp, tmp_path, without):
    nlp.to_disk(tmp_path / "whole")
    loaded = spacy.load(tmp_path / "whole", exclude=without)
    loaded.to_disk(tmp_path / "part")
    linker, inputs = Linker.load(tmp_path / "part", top_k=9, explain=True), list(map(record, UNLABELLED))
    assert isinstance(linker, Linker)
    assert list(linker.link(inputs)) == list(PipelineLinker(loaded, top_k=9, explain=True).link(inputs))
