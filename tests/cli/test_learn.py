import pytest
import spacy
from helpers import clusterlink, records, write_jsonl
from learning import corrections, labelled

from spacy_clusterlink import Entity


@pytest.fixture
def kb(make_kb):
    return make_kb(asp="aspirin", plac="placebo", ht="hypertension", pht="portal hypertension")


def learn(tmp_path, documents, *options):
    return clusterlink("learn", write_jsonl(tmp_path / "labels.jsonl", documents), "-o", tmp_path / "model", *options)


def links(tmp_path, text, *options):
    done = clusterlink("link", "-", "--lines", "--model", tmp_path / "model", *options, stdin=text)
    assert done.returncode == 0, done.stderr
    return [f"{span['text']}={span['kb_id']}" for record in records(done.stdout) for span in record["spans"]]


def test_a_pipeline_learns_more_in_its_own_folder_and_links_in_workers(kb, tmp_path):
    assert "labelled documents: 1, names: 1" in learn(tmp_path, labelled("{Zorb=asp} helps."), "--kb", kb).stderr
    done = learn(tmp_path, corrections("No {placebo=}."), "--model", tmp_path / "model")
    assert "names: 1, corrections: 1" in done.stderr
    assert links(tmp_path, "Zorb or placebo\n" * 200, "--n-process", "2") == ["Zorb=asp"] * 200


def test_it_needs_no_torch(kb, tmp_path):
    labels = write_jsonl(tmp_path / "labels.jsonl", labelled("{Zorb=asp} helps."))
    done = clusterlink("learn", labels, "--kb", kb, "-o", tmp_path / "model", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "spacy" in imported and not {"torch.nn", "sklearn"} & imported


def test_the_pipeline_remembers_the_flags(make_kb, tmp_path):
    below = [Entity(id_, name, parents=["root"]) for id_, name in [("ht", "hypertension"), ("gout", "gout")]]
    kb = make_kb(Entity("root", "sign"), *below, Entity("pht", "portal hypertension", parents=["ht"]), asp="aspirin")
    (tmp_path / "ignore.txt").write_text("gout\n")
    flags = "--under", "root", "--nested", "--ignore-names", tmp_path / "ignore.txt"
    assert learn(tmp_path, labelled("A {blip=ht}."), "--kb", kb, *flags).returncode == 0
    assert learn(tmp_path, labelled("A {blop=ht}."), "--model", tmp_path / "model").returncode == 0
    text, wanted = "Aspirin for gout or portal hypertension", ["portal hypertension=pht", "hypertension=ht"]
    assert links(tmp_path, text) == wanted
    doc = spacy.load(tmp_path / "model")(text)
    assert [f"{span.text}={span.kb_id_}" for span in doc.spans["mentions"]] == wanted


def test_another_release_of_the_kb_can_be_given_to_link_or_to_learn(kb, make_kb, tmp_path):
    learn(tmp_path, labelled("{Zorb=asp} for {blip=ht}."), "--kb", kb)
    newer = make_kb(aaa="xenon", asp="aspirin")
    assert links(tmp_path, "Zorb, blip, xenon, placebo", "--kb", newer) == ["Zorb=asp", "xenon=aaa"]
    done = clusterlink("learn", "--model", tmp_path / "model", "--kb", newer, "-o", tmp_path / "model")
    assert done.returncode == 0 and "do not apply: ht (blip)" in done.stderr
    assert links(tmp_path, "Zorb, blip, xenon, placebo") == ["Zorb=asp", "xenon=aaa"]


def test_it_replaces_nothing_that_cannot_be_made_again(kb, tmp_path):
    folder, documents = tmp_path / "model", corrections("{Zorb=asp} helps.")
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    assert "no pipeline that 'learn' wrote" in learn(tmp_path, documents, "--kb", kb).stderr
    (folder / "notes.txt").unlink()
    assert learn(tmp_path, documents, "--kb", kb).returncode == learn(tmp_path, documents, "--kb", kb).returncode == 0
    done = learn(tmp_path, corrections("{Blip=ht}."), "--kb", kb)
    assert done.returncode == 2 and "1 of this pipeline's corrections would be lost" in done.stderr
    (folder / "notes.txt").write_text("mine")
    assert "would delete notes.txt" in learn(tmp_path, documents, "--model", folder).stderr
    assert links(tmp_path, "Zorb or blip") == ["Zorb=asp"] and (folder / "notes.txt").read_text() == "mine"


def test_a_bad_line_is_named_and_nothing_is_written(kb, tmp_path):
    done = learn(tmp_path, [*labelled("{a=asp}"), labelled("{b=asp}")[0] | {"partial": "yes"}], "--kb", kb)
    assert done.returncode == 2 and "labels.jsonl, line 2: 'partial'" in done.stderr
    assert not (tmp_path / "model").exists()
