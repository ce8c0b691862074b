"""A small case for each thing that the linker must get right on any KB. The names and sentences are model-written."""

from dataclasses import replace

import pytest
from marked_links import answers, entity, linked_ids

from spacy_clusterlink import Linker

# A KB, a text and perhaps a language. A KB of names alone has semicolons between its entities, whose ids count from 1.
CASES = {
    "popular-namesake": (
        [entity("1", "London", 420_000), entity("2", "London", 8_900_000), entity("3", "London", 8_000)],
        "Shares fell in {London|2}.",
    ),
    "parent-beats-popularity": (
        [
            entity("ON", "Ontario", 15_000_000),
            entity("EN", "England", 56_000_000),
            entity("1", "London", 8_900_000, "EN"),
            entity("2", "London", 420_000, "ON"),
        ],
        "The plant in {London|2}, {Ontario|ON}, will close.",
    ),
    "siblings": (
        [
            entity("OR", "Oregon", 4_200_000),
            entity("MA", "Massachusetts", 7_000_000),
            entity("1", "Springfield", 155_000, "MA"),
            entity("2", "Springfield", 62_000, "OR"),
            entity("3", "Eugene", 177_000, "OR"),
            entity("4", "Corvallis", 60_000, "OR"),
        ],
        "Buses from {Eugene|3} and {Corvallis|4} stop in {Springfield|2}.",
    ),
    "stray-word": (
        [
            entity("1", "Amsterdam", 18_000, definition="City in New York"),
            entity("2", "Amsterdam", 930_000, definition="City in the Netherlands"),
        ],
        "Shares fell in {Amsterdam|2}. Trading in New York starts later.",
    ),
    "plural-is-no-letter": ("Proteins|Protein; Protein S|Vitamin K-Dependent Protein S", "{proteins|1} bind vitamin K"),
    "opposite-word": (
        "acute kidney failure|acute renal failure; aspirin; peptic ulcer",
        "He has {chronic renal failure}.",
    ),
    "other-organ": (
        "acute kidney failure|acute renal failure; aspirin; peptic ulcer",
        "She died of {acute liver failure}.",
    ),
    "normal-finding": ("Hearing abnormality|Abnormal hearing; Cataract", "She has {normal hearing}."),
    "look-alike": ("Latex; Aspirin; Heparin", "She takes {Lasix} daily."),
    "salt-and-dose": ("hydroxyzine; hydralazine", "Start {hydroxyzine HCl 25 mg|1} at night."),
    "false-initials": ("Metoprolol; Succinic Acid", "Her {MI} was treated with {metoprolol succinate|1}."),
    "sign": ("catechin; (+)-catechin; (-)-catechin", "Tea holds {(-)-catechin|3} and {(+)-catechin|2}."),
    "case-tells-apart": ("IL6; Il6", "Both {IL6|1} and {Il6|2} were cloned."),
    "greek-joined": ("NF-kappaB; PPAR-gamma; STAT3", "The extract lowered {NF-κB|1}."),
    "initial": (
        "Quercus robur; Quercus ilex; Fagus sylvatica",
        "{Quercus robur|1} grew there. Seedlings of {Q. robur|1} and {F. sylvatica|3} were rare.",
    ),
    "legal-form": (
        "Ardent Oil Corporation; Tessel Bank AG; Calder Instruments",
        "We paid {Ardent Oil Corp.|1} through {Tessel Bank|2}.",
    ),
    "sister-company": ("Tessel Bank AG; Ardent Oil Corporation", "{Tessel Telekom AG} raised its forecast."),
    "only-the-head-shared": (
        "acute rheumatic fever; heart failure; mumps",
        "She had {yellow fever}, {Kestrel valley fever} and {chronic obstructive kidney failure}.",
    ),
    "initials-in-order": ("B.L.M. Logistics; Norvik Foods", "The lorry belonged to {M.L.B. Logistics}."),
    "relative": ("Orin Vale; Marta Okonedo", "{Orin Vale Jr.} took over the firm."),
    "surname-of-stranger": ("Jane Harlow; Tessel Bank", "{Tom Harlow} spoke. {Harlow} said no."),
    "dotted-initials": ("United States; United Kingdom; Canada", "Exports to the {U.S.|1} rose."),
    "date": ("Xi'an|Xian|Chang'an; Billings; Oslo", "It cost {1.3 billion} and opened on {April 11}."),
    "bracketed-note": (
        "Pertussis [whooping cough]; Varicella [chickenpox]; Mumps",
        "The boy had {pertussis|1}, and later {chickenpox|2}.",
    ),
    "shared-head": (
        "lung cancer; liver cancer; lung abscess; lung fibrosis",
        "Smokers had more {lung|1} and {liver cancer|2}.",
    ),
    "inflected-de": (
        "Rotes Kreuz; Europäische Zentralbank",
        "Er arbeitet bei der {Europäischen Zentralbank|2} und hilft dem {Roten Kreuz|1}.",
        "de",
    ),
    "inflected-ru": ("Москва; Чёрное море; Казань", "Он жил в {Москве|1} и отдыхал на {Чёрном море|2}.", "ru"),
}


def check(make_kb, is_reversed, kb, text, lang="en"):
    if isinstance(kb, str):
        kb = [entity(str(number), names) for number, names in enumerate(kb.split("; "), 1)]
    kb = kb[::-1] if is_reversed else kb
    # An index is in the order of its ids, so these have to follow the KB's order for that to change.
    ids = {each.concept_id: f"{place}:{each.concept_id}" for place, each in enumerate(kb)}
    kb = [replace(each, concept_id=ids[each.concept_id], parents=[ids[id_] for id_ in each.parents]) for each in kb]
    assert linked_ids(Linker(make_kb(*kb), lang=lang), text) == [id_ and ids[id_] for id_ in answers(text)]


@pytest.mark.parametrize("is_reversed", [False, True], ids=["forward", "reversed"])
@pytest.mark.parametrize("case", CASES)
def test_case(make_kb, case, is_reversed):
    check(make_kb, is_reversed, *CASES[case])
