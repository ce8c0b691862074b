import pytest
import spacy
from helpers import clusterlink, pipeline, records, write_jsonl
from spacy.lang.de import German

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker

TEXT = "Zwischen den Städten liegt Kiel."  # the first word is a stop word only in German


@pytest.fixture
def kb(tmp_path):
    return str(KnowledgeBase.build([Entity("1", "Zwischen"), Entity("2", "Kiel")], tmp_path / "index").path)


def ids(linker):
    return [span["kb_id"] for span in next(linker.link([TEXT]))["spans"]]


def test_a_linker_takes_a_language(kb):
    assert ids(Linker(kb)) == ["1", "2"]
    assert ids(linker := Linker(kb, lang="de-CH")) == ["2"]
    assert linker.lang == linker.source.lang == linker.kb.searcher(lang="DE").lang == "de"
    with pytest.raises(ClusterlinkError, match="'klingon'"):
        Linker(kb, lang="klingon")


def test_components_take_the_pipelines_language_unless_one_is_given(kb, tmp_path):
    nlp = pipeline("mention_finder", ("tfidf_candidates", {"kb": kb}), "cluster_linker", lang="de")
    nlp.to_disk(tmp_path / "saved")
    assert {pipe.lang for _, pipe in spacy.load(tmp_path / "saved").pipeline} == {"de"}
    for lang, expected in ((None, ["2"]), ("en", ["1", "2"])):
        assert ids(linker := Linker.load(tmp_path / "saved", lang=lang)) == expected
        assert linker.lang == linker.source.lang == linker.finder.lang == (lang or "de")


def test_a_users_own_language_counts_as_its_parent(kb):
    class Dialect(German):
        lang = "dialect"

    assert Dialect().add_pipe("cluster_linker", config={"kb": kb}).lang == "de"


@pytest.mark.slow
def test_the_command_takes_a_language(kb, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": TEXT}])
    [record] = records(clusterlink("link", notes, "--kb", kb, "--lang", "de").stdout)
    assert [span["kb_id"] for span in record["spans"]] == ["2"]
    assert clusterlink("link", notes, "--kb", kb, "--lang", "klingon").returncode == 2
