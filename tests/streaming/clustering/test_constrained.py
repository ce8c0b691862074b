"""What the default algorithm keeps apart. The cases are invented and model-labelled."""

from itertools import combinations, permutations

import pytest
from helpers import SAMPLES, clusters, marked, partition, pipeline, records
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import people

from spacy_clusterlink.streaming.clustering import namesakes, profiles
from spacy_clusterlink.streaming.records import clustered, with_final_ids
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.storage import parsed_state, state_bytes
from spacy_clusterlink.streaming.stream import Stream

NLP = pipeline("streaming_coref")

STRIKER = "Striker {%s} scored twice as Leeds won the league match."
CELLIST = "Cellist {%s} played a concerto with the orchestra."


def fresh(*texts):
    NLP.get_pipe("streaming_coref").reset()
    return clusters(NLP, *texts)


def reloaded(stream):
    return Stream.from_state(parsed_state(state_bytes(stream.to_state()), ""), stream.settings, "")


@pytest.mark.parametrize("case", records((SAMPLES / "streams.jsonl").read_text()), ids=lambda case: case["id"])
def test_the_shared_cases(case):
    stream = Stream(Settings())
    results = with_final_ids(clustered(stream, (record, {})) for record in case["documents"])
    spans = [span for record in results for span in record["spans"] if span["kb_ids"]]
    assert partition(span["cluster"] for span in spans) == partition(span["kb_ids"][0] for span in spans)


@pytest.mark.parametrize("limit", [1, 2, None])
@pytest.mark.parametrize(
    "names",
    [
        ("{oral squamous cell carcinoma}", "{cutaneous squamous cell carcinoma}", "{squamous cell carcinoma}"),
        ("{Tessel AG}", "{Tessel Inc.}", "{Tessel}"),
        ("{Marta J. Okonedo}", "{Marta K. Okonedo}", "{Marta Okonedo}"),
        ("{G. D. Okonedo}", "{G. K. Okonedo}", "{G. Okonedo}"),
        ("{Paris, Texas}", "In {Paris}, France.", "{Paris}"),
    ],
    ids=str,
)
def test_a_general_name_bridges_nothing_in_any_order_or_memory(names, limit):
    nlp = pipeline(("streaming_coref", {"limit": limit}))
    for order in permutations(range(3)):
        nlp.get_pipe("streaming_coref").reset()
        found = clusters(nlp, *(names[each] for each in order * 2))
        first, second = ({id_ for each, id_ in zip(order * 2, found, strict=True) if each == kind} for kind in (0, 1))
        assert len(first) == len(second) == 1 and first != second


def test_greedy_still_bridges_and_names_that_agree_still_merge():
    galls = ["{red oak leaf gall}", "{tiny oak leaf gall}", "{oak leaf gall}"]
    assert clusters(pipeline(("streaming_coref", {"algorithm": "greedy"})), *galls) == [0, 0, 0]
    assert fresh(*galls) == [0, 1, 0]
    assert fresh("{tiny red oak leaf gall}", "{oak leaf gall}") == [0, 1]
    assert fresh("{tiny red oak leaf gall}", "{oak leaf gall}", "{red oak leaf gall}") == [0, 0, 0]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["In {Paris}, Texas.", "In {Paris}, Tenn., too.", "{Paris, TX}", "{Paris}, Tennessee"], [0, 1, 0, 1]),
        (["In {Boston}, MA 02115", "In {Boston}, USA.", "In {Boston}, England."], [0, 0, 1]),
        (["Rain in {Norvale}, {Tessia}.", "Snow in {Norvale}, {Ardia}."], [0, 1, 2, 3]),
        (["{Paris}, Texas is hot.", "In {Paris} (France) it is not, and {Paris} is glad."], [0, 1, 1]),
        (["{Paris}, Texas is not {Paris}, France."], [0, 1]),
        (["{Paris}, France.", "We saw {Paris}, Spain and Italy."], [0, 0]),
        (["{Geneva}, Switzerland.", "In {Geneva}, China denied it."], [0, 0]),
        (["{Nokia|ORG}, Finland.", "{Nokia|ORG}, China."], [0, 0]),
        (["By {Okonedo}, N.C. Vale.", "By {Okonedo}, S.C. Lima."], [0, 0]),
        (["{Sudan} fell.", "The {Sudanese} army.", "{California}", "In Davis, {Calif.} too."], [0, 0, 1, 1]),
        (["{France}", "She wrote in {French} too.", "The {French} language."], [0, 1, 1]),
        (["{Tessel AG}", "{Tessel} rose, said {Tessel Inc.} today."], [0, 1, 1]),
        (["{glutamate}", "{glutamine}", "{Glutamines}"], [0, 1, 1]),
        (["{A. K. Okonedo}", "{A. Okonedo}", "{A.K. Okonedo}"], [0, 0, 0]),
    ],
)
def test_qualifiers_and_short_forms(texts, expected):
    assert fresh(*texts) == expected


@pytest.mark.parametrize("name", ["John Smith", "Maria Garcia", "Wei Zhang", "Y. Liu", "David Miller"])
def test_context_parts_a_common_name(name):
    later = ["Fans in Leeds cheered striker {%s}.", "The orchestra booked {%s} for a concerto."]
    assert fresh(*(text % name for text in (STRIKER, CELLIST, *later))) == [0, 1, 0, 1]


@pytest.mark.parametrize("name", ["Marta Okonedo", "Angela Merkel", "Q. Okonedo", "Xuedong Huang", "Brown University"])
def test_a_rare_name_joins_with_no_context_in_common(name):
    assert fresh(STRIKER % name, CELLIST % name) == [0, 0]


def test_a_common_name_is_not_parted_without_context_nor_within_a_document():
    assert fresh(STRIKER % "John Smith", "{John Smith} spoke.", "{John Smith}") == [0, 0, 0]
    far_apart = f"{STRIKER} {'. ' * 600} {CELLIST}" % ("John Smith", "John Smith")
    assert fresh(far_apart) == [0, 0]


def test_the_other_names_part_namesakes_and_a_shared_document_merges_them():
    first, second = "{Y. Liu}, Q. Tessel, A. Norvale. Parsing.", "{Y. Liu}, B. Okonedo, C. Kelmar, D. Ardent. Speech."
    assert fresh(first, second, first, second) == [0, 1, 0, 1]
    assert fresh(first, second, "Qun Tessel, Ada Norvale, {Y. Liu}, Bo Okonedo, Cy Kelmar, Di Ardent.") == [0, 0, 0]


def test_evicted_namesakes_regain_their_own_ids():
    texts = [STRIKER % "John Smith", CELLIST % "John Smith", "{elm}"]
    assert clusters(pipeline(("streaming_coref", {"limit": 1})), *texts, *texts) == [0, 1, 2, 0, 1, 2]


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(1, 30), st.booleans())
def test_restarts_change_nothing_and_every_table_is_bounded(seed, limit, regain_ids):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(profiles, "MIN_TABLE_SIZE", 3)
        patch.setattr(profiles, "_MOST_BEARERS", 3)
        patch.setattr(namesakes, "_MOST_COUNTED", 20)
        patch.setattr(namesakes, "_MOST_FEATURES", 10)
        unbroken, restarted = (Stream(Settings(limit=limit, regain_ids=regain_ids)) for _ in range(2))
        for one, other in zip(people(40, seed), people(40, seed), strict=True):
            restarted = reloaded(restarted) if one["id"] % 3 == 0 else restarted
            assert clustered(unbroken, (one, {})) == clustered(restarted, (other, {}))
    state = unbroken.algorithm.to_state()
    assert len(state["profiles"]) <= limit + 3 and len(state["background"][1]) <= 20
    assert all(len(ids) <= 3 and set(ids) <= set(state["profiles"]) for ids in state["bearers"].values())
    assert all(len(contexts[1]) <= 10 for *_, contexts in state["profiles"].values() if contexts)


@settings(max_examples=30)
@given(st.lists(st.sets(st.sampled_from(["red", "tiny", "woolly"]), max_size=3), max_size=12), st.integers(1, 12))
def test_the_names_of_a_cluster_always_form_a_chain(modifiers, limit):
    nlp = pipeline(("streaming_coref", {"limit": limit})) if limit < 4 else NLP
    nlp.get_pipe("streaming_coref").reset()
    found = clusters(nlp, *(f"{{{' '.join(sorted(each))} oak leaf gall}}".replace("{ ", "{") for each in modifiers))
    for (one, id_), (other, other_id) in combinations(zip(modifiers, found, strict=True), 2):
        assert id_ != other_id or one <= other or other <= one


def test_a_qualified_name_is_listed_with_its_qualifier():
    fresh("In {Paris}, Tex., it rained.")
    NLP(marked(NLP, "{Paris}"))
    assert NLP.get_pipe("streaming_coref").clusters()[0]["names"] == ["Paris, Texas", "Paris"]
