"""The owner's edits, through the component. `tests/cli/test_stream_edits.py` has the command."""

from collections import Counter
from itertools import product
from random import Random

import pytest
import spacy
from helpers import SAMPLES, marked

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.streaming.clustering.ids import last_values
from spacy_clusterlink.streaming.encoders.contexts import name_features
from spacy_clusterlink.streaming.storage import parsed_state

VOCAB = spacy.blank("en").vocab
# In each family the first name is the general one, and the other two conflict.
FAMILIES = [
    ("oak leaf gall", "red oak leaf gall", "tiny oak leaf gall"),
    ("Kelmar", "Kelmar AG", "Kelmar Inc."),
    ("zorbitis",),
    ("Marta Okonedo",),
]
FAMILY = {name: family for family in FAMILIES for name in family}
CONFIGS = [{}, {"algorithm": "greedy"}, {"algorithm": "nearest"}, {"algorithm": "grinch"}, {"encoder": "features"}]


class Owner:
    def __init__(self, **config):
        self.config, self.merges = config, []
        self.restart()

    def restart(self):
        stored = self.pipe.to_bytes() if hasattr(self, "pipe") else None
        self.nlp = spacy.blank("en", vocab=VOCAB)
        self.pipe = self.nlp.add_pipe("streaming_coref", config=self.config)
        if stored:
            self.pipe.from_bytes(stored)

    def read(self, text):
        doc = next(self.nlp.pipe([marked(self.nlp, text)]))
        self.merges.append(dict(doc._.merged))
        return [ent._.cluster for ent in doc.ents]

    def id_of(self, name):
        return self.read(f"{{{name}}}")[0]


class Model:
    """Clusters as counts of names, oldest first. Each name is in one."""

    def __init__(self):
        self.clusters, self.apart, self.order = [], [], []

    def home(self, name):
        return next((cluster for cluster in self.clusters if name in cluster), None)

    def are_apart(self, one, other):
        return any({id(one), id(other)} == set(map(id, pair)) for pair in self.apart)

    @staticmethod
    def conflict(names, others):
        return any(a != b and {a, b} == set(FAMILY[a][1:]) for a, b in product(names, others))

    def add(self, name):
        relatives = [self.home(other) for other in self.order if other in FAMILY[name]]
        home = self.home(name) or next((each for each in relatives if not self.conflict([name], each)), None)
        if home is None:
            self.clusters.append(home := Counter())
        home[name] += 1
        self.order = list(dict.fromkeys([*self.order, name]))
        for other in relatives:
            if other and other is not home and not (self.conflict(home, other) or self.are_apart(home, other)):
                self.merge(home, other)

    def merge(self, one, other):
        if one is not other:
            one.update(other)
            self.apart = [[one if each is other else each for each in pair] for pair in self.apart]
            self.apart = [pair for pair in self.apart if pair[0] is not pair[1]]
            self.forget(other, keeps_order=True)

    def split(self, name):
        old = self.home(name)
        self.clusters.append(new := Counter({name: old.pop(name)}))
        self.apart += [[old, new], *([new, each] for each in self.clusters if self.are_apart(old, each))]

    def forget(self, cluster, keeps_order=False):
        self.order = [name for name in self.order if keeps_order or name not in cluster]
        self.clusters = [each for each in self.clusters if each is not cluster]
        cluster.clear()


@pytest.mark.parametrize("seed", range(12))
def test_documents_edits_and_restarts_follow_a_simple_model(seed):
    random, owner, model = Random(seed), Owner(), Model()
    for _ in range(80):
        rows = owner.pipe.clusters()
        ids = {name: row["id"] for row in rows for name in row["names"]}
        step = random.choice(["read"] * 5 + ["merge", "split", "split", "forget", "restart"]) if ids else "read"
        name, other = random.choices(sorted(ids or FAMILY), k=2)
        if step == "read":
            names = list(map(random.choice, random.sample(FAMILIES, random.randint(1, 3))))
            found = owner.read(" ; ".join(f"{{{name}}}" for name in names))
            for name in names:
                model.add(name)
            now = {name: row["id"] for row in owner.pipe.clusters() for name in row["names"]}
            assert found == [now[name] for name in names]
        elif step == "merge":
            survivor = owner.pipe.merge(ids[name], ids[other])
            assert survivor == owner.pipe.resolve(ids[name]) == owner.pipe.resolve(ids[other])
            model.merge(model.home(name), model.home(other))
        elif step == "split" and len(model.home(name)) > 1:
            assert owner.pipe.split(ids[name], name) not in ids.values()
            model.split(name)
        elif step == "forget":
            owner.pipe.forget(ids[name])
            model.forget(model.home(name))
            assert f'"{name}"'.encode() not in owner.pipe.to_bytes()
        elif step == "restart":
            owner.restart()
        expected = sorted((sorted(cluster), cluster.total()) for cluster in model.clusters)
        assert sorted((sorted(row["names"]), row["mentions"]) for row in owner.pipe.clusters()) == expected


@pytest.mark.parametrize("config", CONFIGS, ids=str)
@pytest.mark.parametrize("seed", range(2))
def test_edits_hold_through_evictions_with_every_algorithm(config, seed):
    """The names are all unlike, so only edits put two together."""
    names = ["zorbitis", "Marta Okonedo", "quexomab", "oak leaf gall", "Kelmar", "Tuvalu"]
    random, owner = Random(seed), Owner(limit=4, **config)
    groups = {name: frozenset([name]) for name in names}
    for _ in range(25):
        name, other = random.sample(names, 2)
        step, id_ = random.choice(["merge", "split", "forget", "restart"]), owner.id_of(name)
        if step == "merge":
            owner.pipe.merge(id_, owner.id_of(other))
            groups |= dict.fromkeys(union := groups[name] | groups[other], union)
        elif step == "split" and len(owner.pipe.clusters(id_)[0]["names"]) > 1:
            owner.pipe.split(id_, name)
            groups |= dict.fromkeys(rest := groups[name] - {name}, rest) | {name: frozenset([name])}
        elif step == "forget":
            owner.pipe.forget(id_)
            groups |= {each: frozenset([each]) for each in groups[name]}
        elif step == "restart":
            owner.restart()
        ids = {each: owner.id_of(each) for each in random.sample(names, len(names))}
        assert groups == {each: frozenset(n for n in names if ids[n] == ids[each]) for each in names}


@pytest.mark.parametrize("config", CONFIGS[:4], ids=str)
def test_the_name_that_bridged_does_not_undo_a_split(config):
    owner = Owner(**config)
    general, red, tiny = FAMILIES[0]
    id_ = owner.pipe.merge([owner.id_of(name) for name in (red, tiny, general)])
    new = owner.pipe.split(id_, name="Tiny Oak Leaf Gall")
    assert [owner.id_of(name) for name in (general, tiny, red, f"{tiny}s", general)] == [id_, new, id_, new, id_]
    assert owner.pipe.resolve(new) == new


def test_the_next_document_reports_a_merge_even_after_a_restart():
    owner = Owner()
    older, newer = owner.read("{aspirin} is {acetylsalicylic acid}")
    assert owner.pipe.merge(newer, older) == older
    owner.restart()
    assert owner.read("{acetylsalicylic acids}") == [older] and last_values(owner.merges) == {newer: older}


def test_merged_namesakes_stay_merged_in_any_context():
    owner = Owner()
    texts = ["Striker {John Smith} scored for Leeds.", "Cellist {John Smith} played a concerto with the orchestra."]
    first, second = (owner.read(text)[0] for text in texts)
    assert first != second and owner.pipe.merge(first, second) == first
    texts.append("Surgeon {John Smith} transplanted a kidney in Oslo.")
    assert {owner.read(text)[0] for text in texts} == {first}


@pytest.mark.parametrize("config", CONFIGS[:4], ids=str)
def test_a_forgotten_cluster_leaves_no_name_id_vector_or_context(config):
    def values(owner):
        state = parsed_state(owner.pipe.to_bytes(), "")
        return set(state["vectors"]["features"].tolist()), repr(state).casefold()

    owner, without = Owner(**config), Owner(**config)
    secret = owner.read("{Zelda Quorn Tessel} ({ZQT}) met {John Smith}, a cellist. Later {Tessel} left.")
    ids = {secret[0], owner.id_of("Agent Nightjar")}
    owner.pipe.merge(ids)
    for each in (owner, without):
        each.read("{John Smith} the cellist saw {elm} , {ash} and {yew} .")
    assert "zelda" in values(owner)[1]
    owner.pipe.forget(secret[0])
    features, text = values(owner)
    assert not any(word in text for word in ("zelda", "tessel", "zqt", "nightjar", *map(str.casefold, ids)))
    assert features <= values(without)[0]
    assert not any(str(feature) in text for feature in name_features("Zelda Quorn Tessel"))
    assert owner.id_of("ZQT") != owner.id_of("Zelda Quorn Tessel") != owner.id_of("Agent Nightjar")


def test_an_evicted_cluster_can_be_forgotten_by_its_id():
    owner = Owner(limit=1)
    id_, _ = owner.read("{Zelda Quorn Tessel} ({ZQT})")
    owner.id_of("elm")
    assert owner.pipe.clusters("zelda") == [] and b"Zelda" in owner.pipe.to_bytes()
    owner.pipe.forget(id_)
    assert b"Zelda" not in owner.pipe.to_bytes() and id_.encode() not in owner.pipe.to_bytes()


def test_a_forgotten_qualifier_leaves_its_neighbour():
    owner = Owner()
    _, qualifier = owner.read("Rain in {Norvale}, {Tessia}.")
    owner.pipe.forget(qualifier)
    assert b"Tessia" not in owner.pipe.to_bytes() and owner.pipe.clusters()[0]["names"] == ["Norvale"]


def test_the_list_counts_evicted_mentions_and_searches_any_case_or_accent():
    owner = Owner(limit=3)
    elm, *_ = owner.read("{elm} " * 5 + "{Zürich}")
    assert [(row["names"], row["mentions"]) for row in owner.pipe.clusters()] == [(["elm"], 5), (["Zurich"], 1)]
    assert [len(owner.pipe.clusters(search)) for search in ("ZÜR", elm, "oak")] == [1, 1, 0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda pipe, id_: pipe.merge(id_), "two ids or more"),
        (lambda pipe, id_: pipe.merge(id_, "D001"), "no cluster 'D001'"),
        (lambda pipe, id_: pipe.forget(id_, 7), "no cluster 7"),
        (lambda pipe, id_: pipe.forget(), "nothing to forget"),
        (lambda pipe, id_: pipe.split(id_, "ash"), "no name 'ash'.*'elm'"),
        (lambda pipe, id_: pipe.split(id_, "elm"), "nothing would be left"),
    ],
)
def test_a_refused_edit_changes_nothing(edit, message):
    owner = Owner()
    id_, before = owner.id_of("elm"), owner.pipe.to_bytes()
    with pytest.raises(ClusterlinkError, match=message):
        edit(owner.pipe, id_)
    assert owner.pipe.to_bytes() == before


def test_a_stream_of_format_2_goes_on_as_greedy_and_can_be_edited():
    owner = Owner(limit=5)
    owner.pipe.from_bytes((SAMPLES / "stream-v2-names.state").read_bytes())
    owner.pipe.forget(owner.pipe.clusters("Tessel")[0]["id"])
    owner.restart()
    assert b"Tessel" not in owner.pipe.to_bytes() and owner.pipe.stream.link_history is None
    assert len(set(owner.read("{red oak leaf gall} ; {tiny oak leaf gall} ; {oak leaf gall}"))) == 1


def test_a_stream_of_format_3_opens_whole():
    """The sample is never remade. It has a merge, a split, namesakes, qualifiers and evictions."""
    owner = Owner(limit=8)
    owner.pipe.from_bytes((SAMPLES / "stream-v3-names.state").read_bytes())
    texts, ids = zip(
        *(line.split("\t") for line in (SAMPLES / "stream-v3-names.txt").read_text().splitlines()), strict=True
    )
    assert [owner.read(text)[0] for text in texts] == list(ids)
    assert owner.merges[0] == {"NIL:ef8bb2cf10708bee": "NIL:35842a47513663af"}
