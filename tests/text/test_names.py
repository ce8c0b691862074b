"""The conventions of proper names. The examples are model-written."""

import random
import re

import pytest

from spacy_clusterlink.text.names import Comparison, compare, completed_names, is_date_or_amount, is_plain, other_names
from spacy_clusterlink.types import Mention

PAIRS = {
    "restated": """Ardent Oil Corp. | Ardent Oil Corporation; Tessel Bank | Tessel Bank AG;
        Kelmar | Kelmar GmbH & Co. KG;
        Dunmore Holdings Ltd | Dunmore Holdings Limited; Norvik Co., Ltd. | Norvik; Água S.A. | Agua;
        ardent oil corp | ardent oil; ООО «Ромашка» | Ромашка; 山川株式会社 | 山川; The Calder Company | Calder Co.;
        Marsh & Webb | Marsh and Webb; St. Albans | Saint Albans; Mt Orin | Mount Orin; Baker St. | Baker Street;
        Univ. of Graz | University of Graz; Calder Mfg. Co. | Calder Manufacturing; Väle, Orin | Orin Vale;
        Orin Vale | Vale, O.; Dr. Orin Vale | Orin Vale; President Orin Vale | Orin Vale; O. Vale | Orin Vale;
        Marta J. Okonedo | Marta Okonedo; Marta Okonedo | Marta Jane Okonedo; M. J. Okonedo | Marta Jane Okonedo;
        F. sylvatica | Fagus sylvatica; E.coli | Escherichia coli; E coli | Escherichia coli; Tom Vale | Thomas Vale;
        Staph. aureus | Staphylococcus aureus; pertussis | Pertussis [whooping cough]; Mercury | Mercury (planet);
        Orin Vale, Jr. | Orin Vale Junior; Vale, Orin, Jr. | Orin Vale Jr.; N. Korea | North Korea;
        squamous carcinoma | Carcinoma, Squamous; Orin Vale (actor) | Orin Vale; Ms. Marta Okonedo | Marta Okonedo""",
    "is_note": "chickenpox | Varicella [chickenpox]; planet | Mercury (planet)",
    "abbreviated": """U.S. | United States;
        U.S. | United States of America; USA | United States of America; Calif. | California; Ky. | Kentucky;
        W.Va. | West Virginia; N.J. | New Jersey; CIM Corp. | Calder Industrial Machines Corporation""",
    "shortened": """Harlow | Jane Harlow; Mr. Harlow | Jane Harlow; Tessel | Tessel Bank AG; Harlow | Harlow, Jane;
        van Dorn | Pieter van Dorn; Orin Vale | Orin Vale Jr.; Everest | Mount Everest; Paul Vale | James Paul Vale""",
    "respelled": "Evgeny Dorokhin | Yevgeny Dorokhin; Sergej Volkoff | Sergei Volkov",
    "conflicts": """Tom Harlow | Jane Harlow; T. Harlow | Jane Harlow; Maria Vale | Mario Vale;
        Daniel Vale | Daniela Vale;
        Marta J. Okonedo | Marta K. Okonedo; M.L.B. Logistics | B.L.M. Logistics; MLB Logistics | B.L.M. Logistics;
        MLB Logistics | BLM Logistics Ltd; Orin Vale Jr. | Orin Vale; Orin Vale Jr. | Orin Vale Sr.;
        Orin Vale III | Orin Vale; Q. sylvatica | Fagus sylvatica; (+)-catechin | (-)-catechin; CD4+ | CD4-;
        (−)-catechin | (±)-catechin; C++ | C#; CD4+CD8- cells | CD4-CD8+ cells; CD4-negative | CD4+; IL-6 | IL-8;
        Henry VIII | Henry VII; type II diabetes | type 1 diabetes; hepatitis B | hepatitis C; Vale, Orin | Marta Vale;
        (R)-ibuprofen | (S)-ibuprofen; J. R. Vale | R. J. Vale""",
    "other_legal_form": "Tessel AG | Tessel Inc.",
    "signs_differ": "(-)-catechin | catechin; C | C++; CD4 | CD4+; CD4⁻ | CD4",
    "same_signs": "(-)-catechin | (−)-Catechin; Ca++ | Ca2+; CD4-positive | CD4+",
    "": """Virginia | West Virginia; Mexico | Mexico City; Ohio University | Ohio State University;
        Orin Vale | ORIN VALE;
        Tessel Telekom AG | Tessel Bank AG; Ardent Motors Corp | Ardent Motors Acceptance Corp; Texas | Paris, Texas;
        Tessel Bank | Tessel Investment Bank; Hemoglobin AS | Hemoglobin; Leamington Spa | Leamington;
        Motors | General Motors; T cell | Tumor cell; Vitamin Deficiency | Vitamin D Deficiency; Bank | Tessel Bank;
        iron oxide | iron (III) oxide; Mercury (planet) | Mercury (element); type II diabetes | type 2 diabetes;
        George W. Vale | George H. W. Vale; AB Foods Ltd | Anglo Baltic Fruit Ltd;
        Renal Failure | Kidney Failure; B- and T-cell | B and T cell; Guinea | Guinea-Bissau; Jon Vale | John Vale;
        Roten Kreuz | Rotes Kreuz; Ивана Шевченко | Иван Шевченко; Mohammed Karim | Muhammad Karim; PCSK9 | FH3;
        Nantes | Université de Nantes; President | Vice President; Oxford | Oxford Street;
        Hepatitis | Hepatitis B; hydroxyzine 25 mg | hydroxyzine; Jon Williams | Jon William;
        Paris, TX | Paris, Texas""",
}
CASES = [(*pair.strip().split(" | "), flag) for flag, pairs in PAIRS.items() for pair in pairs.split(";")]


def flags(comparison: Comparison) -> list[str]:
    return [flag for flag, holds in comparison._asdict().items() if holds]


@pytest.mark.parametrize(("mention", "name", "flag"), CASES)
def test_comparison(mention, name, flag):
    assert flags(compare(mention, name)) == flag.split()


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("kidney failure", []),
        ("Orin Vale Jr.", []),
        ("IL-6", []),
        ("J. O'Brien", []),
        ("The Ardent Oil Corp.", ["Ardent Oil"]),
        ("Dr. Orin Vale", ["Orin Vale"]),
        ("Vale, Orin", ["Orin Vale"]),
        ("U.S.", ["US"]),
        ("St. Albans", ["Saint Albans"]),
        ("Marsh & Webb Ltd (Leeds)", ["Marsh & Webb", "Marsh and Webb", "Marsh & Webb Ltd"]),
    ],
)
def test_other_names(name, others):
    assert other_names(name) == others


def test_dates_and_amounts():
    amounts = """April 11|1.3 billion|$5|25 mg|2019|3rd of May|12%|US$ 4.5m|€20|11. März 2019|5 мая|two million|1990s|
        2019-04-11|10 mg/kg|10:30 p.m.|37 °C|Monday, 3 June|three weeks|5-10 years"""
    names = """May|March|3M|7-Eleven|IL-6|5-FU|OCT4|Oct-4|Sept9|MARCH1|p53|5G|16S|1.1.1.1|50-78-2|
        Seven Days|one|Apollo 11|
        20th Century Fox|type 2|H2|4a|2,4-D|5-HT|$|"""
    assert [text for text in amounts.split("|") if not is_date_or_amount(text.strip())] == []
    assert [text for text in names.split("|") if is_date_or_amount(text.strip())] == []


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("[Tom Harlow] spoke. [Harlow] said no, and [Mr. Harlow] left.", [None, 0, 0]),
        ("[Harlow] spoke before [Tom Harlow] did, and [Harlow] left.", [None, None, None]),
        ("[Tom Harlow] met [Jane Harlow], and [J. Harlow] spoke.", [None, None, 1]),
        ("[Quercus robur] grew, but [Q. robur] and [F. robur] died.", [None, 0, None]),
        ("[Orin Vale Jr.] is the son of [Orin Vale].", [None, None]),
        ("[Orin Vale Jr.] spoke, and [Vale] left before [Vale Sr.] came.", [None, 0, None]),
        ("[Kelmar AG] rose, then [Kelmar] and [Kelmar Inc.] fell.", [None, 0, None]),
        ("[Ardent Motors Acceptance Corp] lends to [Ardent Motors Corp] now.", [None, None]),
        ("[West Virginia] borders [Virginia], and [Mexico City] lies in [Mexico].", [None] * 4),
    ],
)
def test_completion(marked, expected):
    found = list(re.finditer(r"\[(.*?)\]", marked))
    mentions = [Mention(*match.span(1)) for match in found]
    assert completed_names(re.sub(r"[][]", " ", marked), mentions, [match[1] for match in found]) == expected


def test_any_text_gets_a_consistent_answer():
    pieces = [*re.split(r"[ |;\n]+", " ".join(PAIRS.values())), *"()[],.&+-#'\"$ \n", "The", "Mr.", "ß", "İ", "²"]
    chance = random.Random(0)
    for _ in range(3000):
        shared = chance.choices(pieces, k=3)
        one, other = (
            chance.choice([" ", " ", ", ", ""]).join(
                chance.sample([*shared, chance.choice(pieces)], chance.randrange(5))
            )
            for _ in range(2)
        )
        comparison = compare(one, other)
        assert sum(comparison[:6]) <= 1
        assert flags(compare(one, one)) in ([], ["same_signs"])
        assert not (is_plain(one) and is_plain(other) and any(comparison))
        assert one not in other_names(one)
        assert is_date_or_amount(one) in (True, False)
        assert completed_names(f"{one} {other}", [Mention(0, 1), Mention(1, 2)], [one, other])[0] is None
