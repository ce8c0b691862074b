import json
import pickle
import shutil

import pytest
import spacy
from helpers import SAMPLES, pipeline, results
from training_data import SCREENED, examples, record

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker, learn_pipeline
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker

pytestmark = pytest.mark.slow

# Only the word before says whether "hound" is a mention, and no name of the KB is like "rex".
TRAINING = ["my {hound=dog} ran", "we hound them", "my {rex=dog} ran", "my {cat=cat} sat"]
TEXTS = ["my hound ran", "we hound them", "my rex ran", "", "\u200b", "my cat sat. " * 40]


def copies(texts, count):
    return [text + " " * number for text in texts for number in range(count)]


def trained(kb, encoder, *, dev=TRAINING, steps=150, before=(), scorer=True):
    nlp = pipeline(
        *before,
        "mention_tagger",
        "mention_finder",
        ("tfidf_candidates", {"kb": kb}),
        *[("cross_encoder_scorer", {"model": encoder, "recipe": SCREENED})] * scorer,
        "cluster_linker",
    )
    settings = {"dev": lambda nlp: examples(nlp, *copies(dev, 12)), "encoder": encoder, "steps": steps}
    for name, pipe in nlp.pipeline:
        if hasattr(pipe, "initialize"):
            own = settings if name == "mention_tagger" else {}
            pipe.initialize(lambda: examples(nlp, *copies(TRAINING, 3)), nlp=nlp, **own)
    return nlp


def found(nlp, text, **options):
    return [(ent.text, ent.kb_id_) for ent in nlp(text, **options).ents if ent.kb_id_ != "NIL"]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    entities = [Entity("dog", "dog", ["hound"]), Entity("cat", "cat", ["puss"])]
    return str(KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb")).path)


@pytest.fixture(scope="module")
def nlp(kb, tiny_encoder):
    return trained(kb, tiny_encoder)


@pytest.fixture(scope="module")
def saved(nlp, tmp_path_factory):
    nlp.to_disk(folder := tmp_path_factory.mktemp("tagged"))
    return folder


def test_the_context_decides_whether_a_name_is_a_mention(nlp):
    assert [found(nlp, text) for text in TEXTS[:2]] == [[("hound", "dog")], []]
    assert len({len(found(nlp, text, disable=["mention_tagger"])) for text in TEXTS[:2]}) == 1


def test_it_finds_what_the_finder_does_not_propose(nlp):
    assert found(nlp, "my rex ran") == [("rex", "dog")]
    assert nlp("my rex ran").ents[0]._.why["found"]["evidence"]["tagger"] > 0
    assert found(nlp, "my rex ran", disable=["mention_tagger"]) == []


def test_it_is_silent_where_dev_shows_no_gain(kb, tiny_encoder, capsys):
    nlp = trained(kb, tiny_encoder, dev=["my {puss=cat} sat"], steps=1, before=["label_learner"], scorer=False)
    assert "the tagger stays silent" in capsys.readouterr().err
    for text in TEXTS:
        assert results(nlp(text).ents) == results(nlp(text, disable=["mention_tagger"]).ents)


@pytest.mark.parametrize("without", [{}, {"exclude": ["cross_encoder_scorer"]}, {"disable": ["mention_tagger"]}])
def test_a_loaded_linker_and_its_workers_link_as_the_pipeline_does(saved, tmp_path, without):
    (loaded := spacy.load(saved, **without)).to_disk(tmp_path)
    linker, expected = Linker.load(tmp_path, explain=True), list(PipelineLinker(loaded, explain=True).link(TEXTS))
    assert isinstance(linker, Linker) and (linker.finder.reviser is None) == ("disable" in without)
    assert list(linker.link(TEXTS)) == list(pickle.loads(pickle.dumps(linker)).link(TEXTS, batch_size=1)) == expected


def test_saving_and_processes_change_no_result(nlp):
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert [results(doc.ents) for doc in copy.pipe(TEXTS, n_process=2)] == [results(nlp(text).ents) for text in TEXTS]


def test_corrections_overrule_it(saved):
    corrections = [record(text) | {"partial": True} for text in ("my {rex=} ran", "we {hound=cat} them")]
    corrected = learn_pipeline(corrections, model=saved)
    assert [found(corrected, text) for text in ("my rex ran", "we hound them")] == [[], [("hound", "cat")]]
    assert corrected.get_pipe("mention_finder").finder(None).reviser is not None


def test_another_kb_leaves_it_out(saved, make_kb):
    other = learn_pipeline([], model=saved, kb=make_kb(king="rex tremendae"))
    assert "mention_tagger" not in other.pipe_names and found(other, "my rex tremendae") == [("rex tremendae", "king")]


def test_mistakes_in_a_pipeline_are_explained(kb):
    nlp = pipeline("mention_tagger", "mention_finder", ("tfidf_candidates", {"kb": kb}))
    with pytest.raises(ClusterlinkError, match="has not been trained"):
        nlp("my cat")
    with pytest.raises(ClusterlinkError, match="no 'dev'"):
        nlp.initialize(lambda: examples(nlp))
    with pytest.raises(ClusterlinkError, match="layers 0"):
        nlp.get_pipe("mention_tagger").initialize(lambda: examples(nlp), layers=0)
    with pytest.raises(ClusterlinkError, match="Put a mention_finder"):
        pipeline("mention_tagger").get_pipe("mention_tagger").initialize(lambda: examples(nlp), dev=examples)


def test_a_tagger_of_format_version_1_finds_what_it_did(tmp_path):
    shutil.unpack_archive(SAMPLES / "mention-tagger-v1.zip", tmp_path)
    nlp = spacy.load(tmp_path)
    for text, (mentions, logits) in json.loads((tmp_path / "expected.json").read_bytes()).items():
        assert found(nlp, text) == list(map(tuple, mentions))
        assert nlp.get_pipe("mention_tagger").tagger.tags(text).logits.ravel() == pytest.approx(logits, abs=0.01)
