import json
import os
import shutil
import subprocess
import sys
from importlib import metadata

import pytest
import spacy
from helpers import NEURAL, ROOT, clusterlink, records, write_jsonl
from spacy.cli.debug_config import debug_config
from spacy.cli.evaluate import evaluate
from spacy.cli.train import train
from training_data import record

from spacy_clusterlink import ClusterlinkError, Linker, __version__
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.learn.datasets import kb_of, splits_of
from spacy_clusterlink.pipeline.corpus import corpus_reader, gold_document

SAMPLE = ROOT / "assets" / "sample"


def run(*arguments, cwd):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, env=os.environ | NEURAL, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory, tiny_encoder):
    """A copy of the project in a folder with a space in its name, after `train`."""
    folder = tmp_path_factory.mktemp("my project")
    shutil.copy(ROOT / "project.yml", folder)
    for part in ("configs", "assets"):
        shutil.copytree(ROOT / part, folder / part)
    run(
        "-m",
        "spacy",
        "project",
        "run",
        "train",
        ".",
        "--vars.options",
        f" --paths.encoder {tiny_encoder} --paths.teacher {tiny_encoder}",
        cwd=folder,
    )
    return folder


@pytest.mark.slow
def test_the_trained_pipeline_links_raw_text_and_knows_the_labelled_names(project):
    nlp = spacy.load(project / "training" / "sample" / "model-best")
    kb = nlp.get_pipe("tfidf_candidates").kb
    assert [kb[ent.kb_id_].canonical_name for ent in nlp("She has renal insufficiency.").ents] == [
        "renal insufficiency"
    ]
    untrained = spacy.blank("en")
    untrained.add_pipe("cluster_linker", config={"kb": str(SAMPLE / "kb.jsonl")})

    def hits(linker):
        return linker.evaluate(corpus_reader(SAMPLE / "test.jsonl")(linker))["nel_micro_r"]

    assert hits(nlp) > hits(untrained)


@pytest.mark.slow
def test_the_trained_pipeline_has_learned_to_find_mentions(project):
    def f1(linker):
        gold, scores = records((SAMPLE / "test.jsonl").read_text(encoding="utf-8")), RawTextScores()
        for truth, linked in zip(gold, linker.link(each["text"] for each in gold), strict=True):
            scores.add(truth, linked)
        return scores.summary()["mentions"]["f1"]

    assert f1(Linker.load(project / "training/sample/model-best")) > f1(Linker(SAMPLE / "kb.jsonl"))


@pytest.mark.slow
def test_spacy_evaluate_reports_it(project):
    scores = evaluate(project / "training/sample/model-best", project / "corpus/sample/test.spacy", per_component=True)
    assert scores["cross_encoder_scorer"]["link_acc"] > 0.8


@pytest.mark.slow
def test_a_package_installs_and_links_without_the_project(project, tmp_path):
    run("-m", "spacy", "project", "run", "package", cwd=project)
    (wheel,) = project.glob("packages/*/dist/*.whl")
    shutil.unpack_archive(wheel, tmp_path, "zip")
    (installed,) = metadata.distributions(path=[str(tmp_path)])
    assert [each for each in installed.requires if "clusterlink" in each] == [
        f"spacy-clusterlink[neural]>={__version__}"
    ]
    code = "import en_clusterlink; print(en_clusterlink.load()('Take aspirin.').ents[0]._.kb_ents[0][1] > 0.5)"
    assert run("-c", code, cwd=tmp_path) == "True\n"


@pytest.mark.slow
def test_with_another_kb_the_model_only_finds_mentions(project):
    model = project / "training/sample/model-best"
    done = clusterlink(
        "link", "-", "--model", model, "--kb", ROOT / "assets/terms.csv", stdin="Take aspirin.", **NEURAL
    )
    assert [span["kb_id"] for span in records(done.stdout)[0]["spans"]] == ["T1"]


@pytest.mark.slow
def test_the_papers_config_runs(tiny_encoder, tmp_path):
    corpus = write_jsonl(tmp_path / "corpus.jsonl", records((SAMPLE / "train.jsonl").read_text(encoding="utf-8"))[:1])
    paths = {"train": corpus, "dev": corpus, "kb": SAMPLE / "kb.jsonl", "encoder": tiny_encoder}
    overrides = {f"paths.{name}": str(path) for name, path in paths.items()}
    overrides |= {"training.max_steps": 2, "training.eval_frequency": 2}
    train(ROOT / "configs/paper-linker.cfg", tmp_path / "out", overrides=overrides)
    performance = json.loads((tmp_path / "out/model-last/meta.json").read_bytes())["performance"]
    assert performance["cross_encoder_scorer_loss"] > 0 and "link_acc" in performance


@pytest.mark.parametrize("config", sorted((ROOT / "configs").glob("*.cfg")), ids=lambda path: path.name)
def test_spacy_finds_a_config_valid(config, capsys):
    debug_config(config)
    assert "Config is valid" in capsys.readouterr().out


@pytest.mark.slow
def test_the_kb_only_config_runs(tiny_encoder):
    overrides = {"paths.kb": str(SAMPLE / "kb.jsonl"), "paths.teacher": tiny_encoder}
    nlp = spacy.util.load_model_from_config(
        spacy.util.load_config(ROOT / "configs/kb-only.cfg", overrides), auto_fill=True
    )
    nlp.initialize()
    assert [ent.kb_id_ != "NIL" for ent in nlp("Take aspirin.").ents] == [True]


def test_no_span_or_id_is_lost_on_the_way_to_a_component(tmp_path):
    spans = [
        {"start": 0, "end": 5, "kb_ids": ["a", 7]},
        {"start": 3, "end": 12, "label": "X", "kb_ids": []},
        {"start": 13, "end": 14},
    ]
    file = write_jsonl(tmp_path / "in.jsonl", [{"text": "nephrotoxic  drug", "spans": spans}])
    (example,) = corpus_reader(file)(spacy.blank("en"))
    assert gold_document(example.reference, None).spans == (
        (0, 5, "", ("a", "7")),
        (3, 12, "X", ()),
        (13, 14, "", None),
    )
    assert example.predicted.text == "nephrotoxic  drug" and not any(ent.kb_id_ for ent in example.predicted.ents)


def test_a_document_without_labels_does_not_teach_that_it_has_no_mention(tmp_path):
    file = write_jsonl(tmp_path / "in.jsonl", [{"text": "a cat"}, record("a {cat}"), record("a cat")])
    documents = [gold_document(each.reference, None) for each in corpus_reader(file)(spacy.blank("en"))]
    assert [each.ignored for each in documents] == [((0, 5),), ((0, 5),), ()]


def test_a_corpus_without_dev_gives_up_a_tenth(tmp_path):
    write_jsonl(tmp_path / "train.jsonl", [record("unlabelled"), *(record(f"{{a=b}} {n}") for n in range(20))])
    (tmp_path / "train.jsonl~").touch()
    splits = splits_of(tmp_path.parent, tmp_path.name)
    assert {split: len(each) for split, each in splits.items()} == {"train": 19, "dev": 2}
    assert len({each["text"] for split in splits.values() for each in split}) == 21
    assert all(each["spans"] for each in splits["dev"])


def test_medmentions_takes_its_own_splits(tmp_path):
    (folder := tmp_path / "medmentions").mkdir()
    documents = (f"{pmid}|t|Flu\n{pmid}|a|Bad.\n{pmid}\t0\t3\tFlu\tT047\tUMLS:C1\n\n" for pmid in "123")
    (folder / "corpus_pubtator.txt").write_text("".join(documents))
    for pmid, split in zip("312", ("trng", "dev", "test"), strict=True):
        (folder / f"corpus_pubtator_pmids_{split}.txt").write_text(f"{pmid}\n")
    assert [each[0]["id"] for each in splits_of(tmp_path, "medmentions").values()] == ["3", "1", "2"]
    with pytest.raises(ClusterlinkError, match=r"Give --vars\.kb"):
        kb_of(tmp_path, "medmentions", "")


def test_a_missing_or_unlabelled_corpus_is_an_error(tmp_path):
    with pytest.raises(ClusterlinkError, match="no training file"):
        splits_of(tmp_path, "")
    write_jsonl(tmp_path / "train.jsonl", [record("{a}")])
    with pytest.raises(ClusterlinkError, match=r"train\.jsonl: no span has a gold id"):
        splits_of(tmp_path, "")


@pytest.mark.parametrize(("dataset", "sizes"), [("bc5cdr", [900, 100, 500]), ("ncbi-disease", [643, 50, 100])])
def test_the_public_corpora_are_ready(data, dataset, sizes):
    assert list(map(len, splits_of(data, dataset).values())) == sizes
    assert [kb.name.endswith(".jsonl.gz") for kb in kb_of(data, dataset, "")] == [True]
