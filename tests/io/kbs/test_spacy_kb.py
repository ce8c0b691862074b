import pytest
import spacy
from helpers import links, pipeline
from spacy.kb import InMemoryLookupKB

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase

# "X" and "ORG" are among spaCy's symbols, which it saves as numbers and not as strings.
ENTITIES = [
    Entity("Q1", "Douglas Adams", ["Adams"], popularity=5, priors={"Adams": 0.6, "Douglas Adams": 0.9}),
    Entity("Q2", "Q2", popularity=5),
    Entity("X", "ORG", ["Adams"], popularity=5, priors={"Adams": 0.2, "ORG": 1}),
]


@pytest.fixture
def lookup():
    kb = InMemoryLookupKB(spacy.blank("en").vocab, 3)
    for id_ in ("Q1", "Q2", "X"):
        kb.add_entity(id_, 5, [1, 2, 3])
    kb.add_alias("Adams", ["Q1", "X"], [0.6, 0.2])
    kb.add_alias("Douglas Adams", ["Q1"], [0.9])
    kb.add_alias("ORG", ["X"], [1.0])
    return kb


def test_the_object_can_be_opened_built_and_added(lookup, tmp_path, caplog):
    assert list(KnowledgeBase.open(lookup).values()) == ENTITIES
    assert "1 entities have no alias" in caplog.text
    assert list(KnowledgeBase.build(lookup, tmp_path / "built").values()) == ENTITIES
    kb = KnowledgeBase.build([Entity("A", "a")], tmp_path / "grown")
    kb.add(lookup)
    assert list(kb.values())[1:] == ENTITIES


def test_the_saved_folder_alone_or_in_a_pipeline(lookup, tmp_path):
    lookup.to_disk(folder := tmp_path / "entity_linker" / "kb")
    for path in (folder, folder / "contents", folder.parent, tmp_path):
        assert list(KnowledgeBase.read(path)) == ENTITIES
    assert links(pipeline(("cluster_linker", {"kb": str(folder)})), "By {Douglas Adams}.") == ["Q1"]


def test_numbers_out_of_range_do_not_stop_it():
    kb = InMemoryLookupKB(spacy.blank("en").vocab, 1)
    kb.add_entity("Q1", -1, [0])
    kb.add_alias("a", ["Q1"], [1.000001])
    kb.add_alias("b", ["Q1"], [-0.5])
    assert list(KnowledgeBase.read(kb)) == [Entity("Q1", "a", ["b"], priors={"a": 1})]


def test_a_file_cut_anywhere_is_refused(lookup, tmp_path):
    lookup.to_disk(tmp_path)
    whole = (tmp_path / "contents").read_bytes()
    for size in range(0, len(whole), 3):
        (tmp_path / "contents").write_bytes(whole[:size])
        with pytest.raises(ClusterlinkError, match="cut short or damaged"):
            list(KnowledgeBase.read(tmp_path))
