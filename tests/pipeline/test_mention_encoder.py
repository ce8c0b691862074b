import gc
import json
import os
import subprocess
import sys
import weakref
import zipfile

import pytest
import spacy
from helpers import NEURAL, ROOT, SAMPLES, clusterlink, partition, records, write_jsonl
from spacy.cli.train import train
from stream_models import ARCHITECTURES, NAMES, RECORDS, examples, ids, initialized, labelled, untrained
from streams import documents
from thinc.api import Adam, use_ops

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.cli import app
from spacy_clusterlink.learn.mention_examples import descriptions, labelled_mentions
from spacy_clusterlink.pipeline.corpus import gold_document

pytestmark = pytest.mark.slow

TRAINED = ["trained-names", "relic", "blink"]
ENCODERS = [*ARCHITECTURES, "hybrid"]
GOLD = partition(span["kb_ids"][0] for record in RECORDS for span in record["spans"])


def overfitted(kind, source):
    nlp = initialized(kind, source, {"threshold": 0.9})
    optimizer, batch = Adam(0.003), examples(nlp)
    losses = [nlp.update(batch, sgd=optimizer)["mention_encoder"] for _ in range(80)]
    assert losses[-1] < losses[0] / 10
    return nlp


def cluster(*arguments):
    app(["cluster", *map(str, arguments)], standalone_mode=False)


@pytest.fixture(scope="module")
def saved(tiny_encoder, tmp_path_factory):
    """A folder with a pipeline of each kind, whose streams are empty."""
    folder = tmp_path_factory.mktemp("pipelines")
    for kind in TRAINED:
        overfitted(kind, tiny_encoder).to_disk(folder / kind)
    initialized("mlm", tiny_encoder).to_disk(folder / "mlm")
    return folder


@pytest.mark.parametrize("algorithm", ["greedy", "grinch"])
@pytest.mark.parametrize("kind", [*TRAINED, "hybrid"])
def test_a_model_overfits(saved, kind, algorithm):
    stream = {"encoder": kind, "algorithm": algorithm, "threshold": 0.45 if kind == "hybrid" else 0.75}
    folder = saved / ("relic" if kind == "hybrid" else kind)
    nlp = spacy.load(folder, config={"components": {"streaming_coref": stream}})
    # Half of the hybrid is spelling, which joins "hearth" to "heart" whatever the model has learned.
    names = [name for name in NAMES if (kind, name) != ("hybrid", "hearth")]
    found = ids(nlp, [labelled(names)] * 2)
    assert partition(map(nlp.get_pipe("streaming_coref").resolve, found)) == partition(map(NAMES.get, names * 2))


def test_a_new_process_gives_the_same_vectors_without_the_pretrained_encoder(tiny_encoder, tmp_path):
    expected = {}
    for kind in ARCHITECTURES:
        nlp = initialized(kind, tiny_encoder)
        nlp.update(examples(nlp), sgd=Adam(0.01))
        nlp.config["components"]["mention_encoder"]["model"]["encoder"] = "gone"
        nlp.to_disk(tmp_path / kind)
        expected[kind] = [ids(nlp), nlp.get_pipe("streaming_coref").stream.to_state()["vectors"]["weights"].tolist()]
    code = f"""
import json, spacy, stream_models
def results(nlp):
    return [stream_models.ids(nlp), nlp.get_pipe("streaming_coref").stream.to_state()["vectors"]["weights"].tolist()]
print(json.dumps({{kind: results(spacy.load({str(tmp_path)!r} + "/" + kind)) for kind in {list(expected)}}}))"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "tests", env=os.environ | NEURAL)
    assert json.loads(output) == expected
    files = {file.name for file in tmp_path.glob("*/mention_encoder/*")}
    assert {name for name in files if not name.endswith(".json")} == {"weights.safetensors"}


@pytest.mark.parametrize("algorithm", ["greedy", "grinch"])
@pytest.mark.parametrize("kind", ENCODERS)
def test_resuming_equals_one_run_in_bounded_memory(tiny_encoder, kind, algorithm):
    stream = {"algorithm": algorithm, "limit": 8, "threshold": 0.85}
    first = [{"text": "polymerase chain reaction (PCR)", "spans": [{"start": 27, "end": 30}]}, *documents(8)]
    rest = [{"text": "PCR", "spans": [{"start": 0, "end": 3}]}, *documents(8, seed=1)]
    whole = initialized(kind, tiny_encoder, stream)
    ids(whole, first)
    resumed = untrained(kind, None, stream).from_bytes(whole.to_bytes())
    assert ids(resumed, rest) == ids(whole, rest)
    assert resumed.get_pipe("streaming_coref").held == 8
    ours, theirs = (nlp.get_pipe("streaming_coref").stream.to_state() for nlp in (resumed, whole))
    assert ours["encoder"] == theirs["encoder"]
    assert ours["vectors"]["weights"].tolist() == theirs["vectors"]["weights"].tolist()


def test_a_stream_refuses_other_weights(tiny_encoder):
    nlp, other = (initialized("relic", tiny_encoder, seed=seed) for seed in (0, 1))
    stream = nlp.get_pipe("streaming_coref")
    other.get_pipe("streaming_coref").from_bytes(stream.to_bytes())  # an empty one has nothing to lose
    ids(nlp)
    with pytest.raises(ClusterlinkError, match=r"other weights.*Use the pipeline that it began with"):
        other.get_pipe("streaming_coref").from_bytes(stream.to_bytes())
    nlp.update(examples(nlp), sgd=Adam(0.01))
    with pytest.raises(ClusterlinkError, match="other weights"):
        ids(nlp)
    stream.reset()
    assert ids(nlp)


def test_the_command_tunes_resumes_and_refuses_another_model(saved, tiny_encoder, tmp_path):
    dev, output = write_jsonl(tmp_path / "dev.jsonl", RECORDS), tmp_path / "out.jsonl"
    state = ["--output", output, "--state", tmp_path / "state", "--final"]
    first = write_jsonl(tmp_path / "a.jsonl", [labelled(["kidney", "heart"])])
    cluster(first, "--model", saved / "relic", "--tune", dev, *state)
    output.rename(tmp_path / "first.jsonl")  # one file holds the results of one model
    initialized("relic", tiny_encoder, {"threshold": 0.9}).to_disk(tmp_path / "other")
    for folder in (saved / "relic", tmp_path / "other"):  # as a pipeline without a stream of its own
        spacy.load(folder, exclude=["streaming_coref"]).to_disk(tmp_path / f"bare-{folder.name}")
    with pytest.raises(ClusterlinkError, match="state: the stream was encoded with other weights"):
        cluster(dev, "--model", tmp_path / "bare-other", *state)
    with pytest.raises(ClusterlinkError, match=r"stream-relic\.cfg.*--model"):
        cluster(dev, *state)
    cluster(dev, "--model", tmp_path / "bare-relic", *state)
    assert partition(span["cluster"] for each in records(output.read_text()) for span in each["spans"]) == GOLD


def test_without_the_extra_the_error_gives_the_cure(saved, tmp_path):
    result = clusterlink("cluster", write_jsonl(tmp_path / "in.jsonl", RECORDS), "--model", saved / "mlm")
    assert result.returncode == 2 and "Install the neural extra" in result.stderr


@pytest.mark.parametrize("name", ["stream", "stream-mlm", "stream-relic", "stream-blink", "paper-relic", "paper-blink"])
def test_a_config_trains_and_leaves_an_empty_stream_with_a_tuned_threshold(tiny_encoder, tmp_path, name):
    corpus = str(write_jsonl(tmp_path / "corpus.jsonl", RECORDS))
    kb = write_jsonl(tmp_path / "kb.jsonl", [{"concept_id": "K", "canonical_name": "kidney"}])
    paths = {"paths.train": corpus, "paths.dev": corpus, "paths.kb": str(kb), "paths.encoder": tiny_encoder}
    steps = {"training.max_steps": 2, "training.eval_frequency": 2}
    train(ROOT / "configs" / f"{name}.cfg", tmp_path, overrides=paths | steps)
    nlp = spacy.load(tmp_path / "model-best")
    stream = nlp.get_pipe("streaming_coref")
    threshold, performance = stream.stream.settings.threshold, nlp.meta["performance"]
    assert (performance["mention_encoder_loss"] > 0) == (name != "stream-mlm")
    assert nlp.evaluate(examples(nlp))["stream_conll_f"] == pytest.approx(performance["stream_conll_f"], abs=1e-4)
    assert stream.held == 0 and stream.stream.to_state()["encoder"]["weights"] is None
    stream.reset()
    grinch = spacy.load(tmp_path / "model-best", config={"components.streaming_coref.algorithm": "grinch"})
    assert stream.stream.settings.threshold == grinch.get_pipe("streaming_coref").stream.settings.threshold == threshold


def test_a_frozen_encoder_still_serves_the_stream_that_is_tuned(saved, tmp_path):
    corpus = str(write_jsonl(tmp_path / "corpus.jsonl", RECORDS))
    config = spacy.util.load_config(ROOT / "configs" / "stream-relic.cfg")
    config["components"]["mention_encoder"] = {"source": str(saved / "relic")}
    config["training"] |= {"frozen_components": ["mention_encoder"], "max_steps": 1}
    config.to_disk(tmp_path / "frozen.cfg", interpolate=False)
    train(tmp_path / "frozen.cfg", tmp_path, overrides={"paths.train": corpus, "paths.dev": corpus})
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.meta["performance"]["stream_conll_f"] == 1 and nlp.get_pipe("streaming_coref").held == 0


def test_evaluating_in_a_loop_of_ones_own_tunes_nothing(tiny_encoder):
    nlp = initialized("relic", tiny_encoder)
    nlp.update(examples(nlp), sgd=Adam(0.01))
    nlp.evaluate(examples(nlp))
    nlp.update(examples(nlp), sgd=Adam(0.01))
    assert nlp.get_pipe("streaming_coref").stream.settings.threshold == 0.8
    assert nlp.get_pipe("streaming_coref").held == 0 and ids(nlp)


@pytest.mark.parametrize("encoder_from", ["relic", "new", None])
def test_a_sourced_stream_uses_the_encoder_of_the_pipeline_that_it_is_in(saved, tiny_encoder, tmp_path, encoder_from):
    source, nlp = spacy.load(saved / "relic"), spacy.blank("en")
    if encoder_from:
        nlp.add_pipe(
            "mention_encoder", source=source if encoder_from == "relic" else initialized("relic", tiny_encoder)
        )
    nlp.add_pipe("streaming_coref", source=source)
    source = weakref.ref(source)
    gc.collect()
    assert source() is None
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    if encoder_from is None:
        for each in (nlp, loaded):
            with pytest.raises(ClusterlinkError, match="the pipeline has none"):
                ids(each)
    else:
        assert ids(nlp) == ids(loaded)
        assert nlp.get_pipe("streaming_coref").to_bytes() == loaded.get_pipe("streaming_coref").to_bytes()


def test_descriptions_come_from_the_kb_or_else_from_the_mentions(tmp_path, caplog):
    nlp, corpus = spacy.blank("en"), [labelled([*NAMES, "fire"])]
    mentions = list(labelled_mentions(gold_document(example.reference, None) for example in examples(nlp, corpus)))
    entities = [
        {"concept_id": "MESH:K", "canonical_name": "Kidney", "definition": "An organ."},
        {"concept_id": "new", "canonical_name": "Heart", "aliases": ["Cor"], "alt_ids": ["H"]},
    ]
    found = descriptions(mentions, str(write_jsonl(tmp_path / "kb.jsonl", entities)))
    assert found == {"K": ("Kidney", "An organ."), "H": ("Heart", "Cor"), "F": ("fire", "hearth")}
    assert "lacks 1 of the 3 gold ids" in caplog.text
    with pytest.raises(ClusterlinkError, match="none of the gold ids"):
        descriptions(mentions, str(SAMPLES / "kb.jsonl"))


@pytest.mark.parametrize("kind", TRAINED)
def test_a_corpus_without_labels_is_an_error_but_a_batch_without_them_is_not(tiny_encoder, kind):
    nlp = initialized(kind, tiny_encoder)
    unlabelled = examples(
        nlp, [{"text": "a b", "spans": [{"start": 0, "end": 1}, {"start": 2, "end": 3, "kb_ids": []}]}]
    )
    assert nlp.update(unlabelled) == {"mention_encoder": 0}
    with pytest.raises(ClusterlinkError, match=r"too few labelled mentions.*kb_ids"):
        nlp.initialize(lambda: unlabelled)


def test_a_long_document_trains_in_parts_to_the_same_loss(tiny_encoder):
    nlp = initialized("relic", tiny_encoder, max_tokens=8)  # the window holds the name's start, and no context
    short, long = (examples(nlp, [labelled(["kidney", "heart", "fire"] * times)]) for times in (1, 100))
    assert nlp.update(long, sgd=False) == pytest.approx(nlp.update(short, sgd=False), rel=1e-4)


def test_a_missing_or_wrong_model_is_an_error_with_its_cure(saved, tiny_encoder, tmp_path):
    for action, message in [
        (lambda: initialized("relic", None), "no encoder to start from. Set"),
        (lambda: initialized("relic", str(tmp_path)), "the encoder does not load"),
        (lambda: initialized("relic", tiny_encoder, max_tokens=3), "'max_tokens'.*at least 8"),
        (lambda: ids(untrained("relic", tiny_encoder)), "has no weights. Run 'spacy train'"),
        (lambda: ids(initialized("mlm", tiny_encoder, {"encoder": "trained-names"})), "has none.*configs/stream.cfg"),
        (lambda: (nlp := spacy.load(saved / "relic")).update(examples(nlp)), "cannot train.*frozen_components"),
        (lambda: untrained("relic", None, width=9).from_disk(saved / "relic"), "trained with width 256, not 9"),
    ]:
        with pytest.raises(ClusterlinkError, match=message):
            action()


@pytest.mark.parametrize("kind", ARCHITECTURES)
def test_a_stored_encoder_and_its_stream_still_open(tmp_path, kind):
    with zipfile.ZipFile(SAMPLES / "mention-encoders-v1.zip") as archive:
        archive.extractall(tmp_path)
    nlp = untrained(
        kind,
        None,
        {"threshold": 0.9999 if kind != "trained-names" else 0.9},
        **({"width": 8} if kind == "relic" else {}),
    )
    for name, pipe in nlp.pipeline:
        pipe.from_disk(tmp_path / kind / name)
    assert nlp.get_pipe("streaming_coref").held == len(NAMES)
    assert ids(nlp, RECORDS[:1]) == json.loads((tmp_path / kind / "ids.json").read_text())


@pytest.mark.gpu
@pytest.mark.parametrize("kind", TRAINED)
def test_a_model_trained_on_a_gpu_runs_on_a_cpu(tiny_encoder, tmp_path, kind):
    pytest.importorskip("cupy")
    with use_ops("cupy"):
        nlp = overfitted(kind, tiny_encoder)
        assert next(nlp.get_pipe("mention_encoder")._learner().parameters()).is_cuda
        nlp.to_disk(tmp_path)
        on_gpu = ids(nlp)
    assert ids(spacy.load(tmp_path)) == on_gpu
