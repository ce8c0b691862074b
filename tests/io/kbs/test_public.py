import errno
import gzip
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
from helpers import links, pipeline
from servers import mirror

from spacy_clusterlink import ClusterlinkError, KnowledgeBase
from spacy_clusterlink.cli.index import index
from spacy_clusterlink.io import downloads

OBO = b"format-version: 1.2\n\n[Term]\nid: HP:1\nname: fever\n\n[Term]\nid: UBERON:2\nname: imported heart\n"
NEWER = OBO + b"\n[Term]\nid: HP:3\nname: cough\n"
PAGE = b"<!DOCTYPE html>\n<html><body>Sign in</body></html>\n"


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(downloads, "_PAUSES", (0, 0, 0))
    with mirror(monkeypatch, {"hp.obo": OBO}) as server:
        yield server


def ids(kb="public:hpo", **options):
    return [entity.concept_id for entity in KnowledgeBase.read(kb, **options)]


def kept(tmp_path):
    return [path.name for path in tmp_path.glob("cache/public/*") if path.suffix != ".lock"]


@pytest.mark.slow
def test_it_downloads_on_first_use_and_then_works_offline(server, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(downloads, "_REPORT_EVERY", 0)
    nlp = pipeline(("cluster_linker", {"kb": "public:hpo"}))
    assert server.asked == []
    assert links(nlp, "A {fever}.") == ["HP:1"]
    out, err = capsys.readouterr()
    assert not out and f"Downloading {server.url}/hp.obo" in err and "0.0 of 0.0 MB" in err
    assert list(KnowledgeBase.open("public:HP")) == ["HP:1"]
    nlp.to_disk(tmp_path / "saved")
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "another machine"))
    assert links(spacy.load(tmp_path / "saved"), "A {fever}.") == ["HP:1"]
    assert server.asked == ["hp.obo"]


def test_mesh_is_two_files_and_any_other_name_an_ontology(server):
    xml = "<{0}RecordSet><{0}Record><{1}UI>{2}</{1}UI><{1}Name><String>x</String></{1}Name></{0}Record></{0}RecordSet>"
    server.files["desc2025.gz"] = gzip.compress(xml.format("Descriptor", "Descriptor", "D1").encode())
    server.files["supp2025.gz"] = gzip.compress(xml.format("Supplemental", "SupplementalRecord", "C1").encode())
    server.files["mondo.obo"] = OBO.replace(b"HP", b"MONDO")
    kb = KnowledgeBase.open("public:mesh")
    assert list(kb) == ["C1", "D1"] and kb["C1"].types == ("Chemical",)
    assert ids("public:mondo") == ["MONDO:1"]


@pytest.mark.parametrize(
    "failure",
    [503, 429, (OBO[:21], len(OBO)), (OBO[:-5], None), gzip.compress(OBO)[:-9], b""],
    ids=["503", "429", "short of its length", "no length", "cut gzip", "empty"],
)
def test_a_passing_failure_is_tried_again(server, tmp_path, failure):
    server.files["hp.obo"] = [failure]
    with pytest.raises(ClusterlinkError, match="on the last of 4 tries"):
        ids()
    assert kept(tmp_path) == [] and len(server.asked) == 4
    server.files["hp.obo"] = [failure, OBO]
    assert ids() == ["HP:1"]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(404, "answered 404"), (PAGE, "a web page"), (b"{}\n", "other than the file"), ((OBO, 10**10), "is over")],
)
def test_a_lasting_failure_leaves_the_earlier_copy(server, tmp_path, monkeypatch, answer, message):
    monkeypatch.setattr(downloads, "_CHUNK", 32)
    ids()
    server.files["hp.obo"] = answer
    with pytest.raises(ClusterlinkError, match=message):
        ids(refresh=True)
    assert ids() == ["HP:1"] and kept(tmp_path) == ["hp.obo"] and len(server.asked) == 2


@pytest.mark.parametrize(
    ("stop", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Full"), ClusterlinkError)]
)
def test_ctrl_c_or_a_full_disk_leaves_the_earlier_copy(server, tmp_path, monkeypatch, stop, raised):
    def fail(_):
        raise stop

    ids()
    server.files["hp.obo"] = NEWER
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        ids(refresh=True)
    assert ids() == ["HP:1"] and kept(tmp_path) == ["hp.obo"]


def test_refresh_fetches_the_newer_release(server, tmp_path):
    assert len(KnowledgeBase.open("public:hpo")) == 1
    server.files["hp.obo"] = NEWER
    assert len(KnowledgeBase.open("public:hpo")) == 1
    index(["public:hpo"], tmp_path / "index", refresh=True)
    assert len(KnowledgeBase.open(tmp_path / "index")) == len(KnowledgeBase.open("public:hpo")) == 2


def test_those_who_ask_at_once_share_one_download(server):
    server.files["hp.obo"] = lambda: time.sleep(0.2) or OBO
    with ThreadPoolExecutor(4) as pool:  # the lock belongs to an open file, so threads contend as processes do
        assert list(pool.map(ids, ["public:hpo"] * 4)) == [["HP:1"]] * 4
    assert server.asked == ["hp.obo"]


def test_a_mirror_that_is_down_is_named_without_its_password(server, monkeypatch, capsys):
    monkeypatch.setenv("CLUSTERLINK_MIRROR", server.url.replace("//", "//me:secret@"))
    server.files["hp.obo"] = lambda: 1 / 0  # the connection drops
    monkeypatch.setattr(server, "handle_error", lambda *_: None)
    with pytest.raises(ClusterlinkError, match=f"^{server.url}/hp.obo: the server cannot be reached"):
        ids()
    assert "secret" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "message"), [("umls", "needs a licence"), ("../x", "no such public"), ("", "no such")]
)
def test_some_names_are_never_asked_for(server, name, message):
    with pytest.raises(ClusterlinkError, match=message):
        ids(f"public:{name}")
    assert server.asked == []
