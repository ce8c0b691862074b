"""What users expect of the default linker, on small KBs."""

import pytest
from helpers import KB, SAMPLES, clusterlink, links, marked, pipeline, records

from spacy_clusterlink import Entity
from spacy_clusterlink.linking.graph import Node
from spacy_clusterlink.linking.mention_affinity import _neighbours
from spacy_clusterlink.linking.queries import queries_for
from spacy_clusterlink.types import Mention

CASES = records((SAMPLES / "cases.jsonl").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def linked_cases(tmp_path_factory):
    """With the gold labels hidden, against the KB and against its lines reversed."""
    folder = tmp_path_factory.mktemp("cases")
    reversed_kb = folder / "kb.jsonl"
    reversed_kb.write_text("\n".join((SAMPLES / "kb.jsonl").read_text(encoding="utf-8").splitlines()[::-1]))
    hidden = (SAMPLES / "cases.jsonl").read_text(encoding="utf-8").replace('"kb_ids"', '"answers"')
    return [records(clusterlink("link", "-", "--kb", kb, stdin=hidden).stdout) for kb in (KB, reversed_kb)]


@pytest.mark.parametrize("position", range(len(CASES)), ids=[case["id"] for case in CASES])
def test_case(linked_cases, position):
    forward, backward = (output[position] for output in linked_cases)
    assert forward == backward
    for gold, span in zip(CASES[position]["spans"], forward["spans"], strict=True):
        assert span["kb_id"] in (gold["kb_ids"] or [None]), CASES[position]["why"]


@pytest.fixture(scope="module")
def nlp():
    return pipeline(("cluster_linker", {"kb": KB}))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{cancer of the breast}, {breast tumours}", ["X:14", "X:14"]),
        ("{asprin}", ["X:09"]),
        ("{acute liver failure}", ["X:19"]),
        ("{type 3 diabetes}", ["NIL"]),
        ("{breast cancer} and {lung cancer}", ["X:14", "NIL"]),
        ("{corneal dystrophy} and {macular dystrophy}", ["X:17", "NIL"]),
        ("{acetylsalicylic acid} ({Ecotrin}) was stopped", ["X:09", "X:09"]),
        ("{ARF} is common. We saw {acute renal failure} twice.", ["X:08", "X:08"]),
        ("{Heart failure} ({lisinopril}) and {aspirin} ({warfarin})", ["X:20", "NIL", "X:09", "NIL"]),
        ("{Heart failure}. {FH} of cancer, {HFX}.", ["X:20", "NIL", "NIL"]),
        ("{corneal dystrophy}, {macular dystrophy}. The {dystrophy}", ["X:17", "NIL", "X:17"]),
        ("{breast cancer} and {non-breast cancer}", ["X:14", "NIL"]),
        ("{aspirin allergy} and {imatinib mesylate}", ["NIL", "X:11"]),
        ("{paracetamol} and {aspirin}", ["NIL", "X:09"]),
    ],
)
def test_links(nlp, text, expected):
    assert links(nlp, text) == expected


def test_only_clustering_rescues_a_mention_whose_entity_is_no_candidate(nlp):
    text = "{ibuprofen} ({Nurofex}) helped. {Nurofex} is cheap."
    assert links(nlp, text) == ["X:10"] * 3
    assert links(pipeline(("cluster_linker", {"kb": KB, "independent": True})), text) == ["X:10", "NIL", "NIL"]


@pytest.mark.parametrize(
    ("names", "mention", "expected"),
    [
        ({"A": "aspirin"}, "Aspirin", "A"),
        ({"A": "aspirin"}, "warfarin", "NIL"),
        ({"A": "%"}, "%", "A"),
        ({"A": "北京大学", "B": "南京"}, "北京大学", "A"),
        ({"A": "United States|US"}, "U.S.", "A"),
        ({"A": "COL4A6", "B": "collagen six|COL6A4"}, "col6a4", "B"),
        ({"A": "macrocephaly", "B": "asthma"}, "microcephaly", "NIL"),
        ({"A": "prednisone", "B": "asthma"}, "prednisolone", "NIL"),
        ({"A": "The Who", "B": "World Health Organization|WHO"}, "WHO", "B"),
        ({"A": "hyperglycemia", "B": "asthma"}, "hypoglycemia", "NIL"),
        ({"A": "hypertension", "B": "hypotension"}, "hypertensive", "A"),
        ({"A": "kidney disease", "B": "liver disease"}, "nephropathy", "A"),
        ({"A": "calcium", "B": "CA protocol"}, "Ca2+", "A"),
        ({"A": "motor delay", "B": "global delay|motor and speech delay"}, "motor and speech delay", "B"),
    ],
)
def test_names(make_kb, names, mention, expected):
    assert links(pipeline(("cluster_linker", {"kb": make_kb(**names)})), f"We saw {{{mention}}} today") == [expected]


@pytest.mark.parametrize("ids", ["AB", "BA"])
def test_the_document_outweighs_a_namesakes_prominence(make_kb, ids):
    animal, car = ids
    kb = make_kb(
        Entity(animal, "Jaguar", [f"spotted cat {i}" for i in range(20)], definition="A cat of the rainforest."),
        Entity(car, "Coventry Motors", ["Jaguar"], definition="A maker of cars with fast engines."),
        Entity("C", "Bentley", definition="A maker of luxury cars."),
        Entity("D", "aspirin"),
    )
    nlp = pipeline(("cluster_linker", {"kb": kb}))
    assert links(nlp, "The {Jaguar} has a new engine.") == [car]
    assert links(nlp, "A {Jaguar} crossed the rainforest.") == [animal]
    assert links(nlp, "We chose {Jaguar} over {Bentley}.") == [car, "C"]


def test_clustering_never_overrides_an_exact_name(make_kb):
    nlp = pipeline(("cluster_linker", {"kb": make_kb(A="Miami University", B="University of Miami")}))
    assert links(nlp, "{Miami University} is not the {University of Miami}.") == ["A", "B"]


def test_an_acronym_follows_a_name_that_has_an_article(make_kb):
    nlp = pipeline(("cluster_linker", {"kb": make_kb(A="World Health Organization", B="Paris")}))
    assert links(nlp, "They thanked {the World Health Organisation}. {WHO} replied.") == ["A", "A"]


def test_scores_fall_with_the_evidence(nlp):
    doc = nlp(marked(nlp, "{hepatic failure}, {chronic hepatic failure}"))
    exact, loose = (ent._.kb_ents[0][1] for ent in doc.ents)
    assert 1 >= exact > 0.9 > loose > 0.25


def test_the_pairs_considered_grow_linearly():
    def pairs(count):
        text = "".join(f"dystrophy {number:05}" for number in range(count))
        mentions = [Mention(15 * number, 15 * number + 15) for number in range(count)]
        queries = queries_for(text, mentions, [])
        return len(_neighbours([Node(text, q, [m[:2]]) for q, m in zip(queries, mentions, strict=True)]))

    assert 0 < pairs(2000) < 11 * pairs(200)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{South Korea} met {North Korea}", ["sk", "NIL"]),
        ("{Ada Verne} and {Michelle Verne}", ["av", "NIL"]),
        ("{University of Oxford}, {University of Cambridge}", ["ox", "NIL"]),
        ("{Verne} spoke", ["av"]),
        ("{Lumen} grew", ["lu"]),
        ("{IL-6} and {interleukin-10}", ["il", "NIL"]),
        ("{interleukin 6} and {IL-8}", ["il", "NIL"]),
        ("{Uma Stone} lives in the {US}", ["NIL", "us"]),
    ],
)
def test_a_proper_name_links_in_part_but_not_to_its_sibling(make_kb, text, expected):
    names = {"sk": "South Korea", "av": "Ada Verne", "ox": "University of Oxford", "lu": "Lumen Corporation"}
    kb = make_kb(**names, il="interleukin 6|IL-6", us="United States|US")
    assert links(pipeline(("cluster_linker", {"kb": kb})), text) == expected
