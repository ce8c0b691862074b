"""What the default encoder joins and parts, at the default threshold. The cases are invented."""

import pytest
from helpers import SAMPLES, clusters, marked, pipeline


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tumours", "tumor"),
        ("Parkinson’s disease", "parkinson disease"),
        ("Hypertension", "hypertensive"),
        ("kidney failure", "renal failure"),
        ("type II diabetes", "diabetes type 2"),
        ("TNF-α", "TNF alpha"),
        ("IL-6", "IL6"),
        ("post-operative pain", "postoperative pain"),
        ("nonsmall cell lung cancer", "non-small cell lung cancer"),
        ("U.S.A.", "the United States"),
        ("St. Petersburg", "Saint Petersburg"),
        ("Graz, Austria", "Graz"),
        ("President Ada Verne", "Ada Verne"),
        ("Zürich", "ZURICH"),
        ("Acme Widgets Inc.", "Acme Widgets"),
        ("Kelmar AG", "Kelmar"),
        ("Dunmore Holdings Ltd", "Dunmore Holdings Limited"),
        ("Água Clara S.A.", "Agua Clara"),
        ("Marsh & Webb Co., Ltd.", "Marsh and Webb Ltd"),
        ("Marta J. Okonedo", "Marta Okonedo"),
        ("Märta J. K. O'Hare", "Marta O'Hare"),
        ("Orin Vale, Jr.", "Orin Vale Junior"),
        ("Vale, O.", "O. Vale"),
        ("Vale, Orin|PERSON", "Orin Vale|PERSON"),
        ("Mt. Orin", "Mount Orin"),
        ("Univ. of Graz", "University of Graz"),
        ("$1,200", "$ 1200"),
        ("chronic obstructive pulmonary disease", "chronic obstractive pulmonary disease"),
    ],
)
def test_variants_of_a_name_join(one, other):
    assert clusters(pipeline("streaming_coref"), f"See {{{one}}} here.", f"See {{{other}}} there.") == [0, 0]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("spinocerebellar ataxia type 2", "spinocerebellar ataxia type 3"),
        ("chronic hepatitis B virus infection", "chronic hepatitis C virus infection"),
        ("Apollo 11", "Apollo 13"),
        ("Henry VII", "Henry VIII"),
        ("interferon alpha receptor", "interferon gamma receptor"),
        ("CD4+ T cells", "CD4- T cells"),
        ("small cell lung cancer", "non-small cell lung cancer"),
        ("acute renal failure", "renal failure"),
        ("familial benign hypercalcemia", "familial benign hypocalcemia"),
        ("Austria", "Australia"),
        ("Maria", "Mario"),
        ("Paris, Texas", "Paris, France"),
        ("University of Washington", "Washington University"),
        ("WHO", "who"),
        ("SARS", "SAR"),
        ("?", "!"),
        ("heart failure with reduced ejection fraction", "heart failure with preserved ejection fraction"),
        ("epidermal growth factor", "epidermal growth factor receptor"),
        ("vascular endothelial growth factor receptor", "vascular endothelial growth factor receptor inhibitor"),
        ("angiotensin receptor agonist", "angiotensin receptor antagonist"),
        ("stable angina pectoris", "unstable angina pectoris"),
        ("insulin-dependent diabetes mellitus", "insulin-independent diabetes mellitus"),
        ("internal carotid artery stenosis", "external carotid artery stenosis"),
        ("left ventricular end-systolic volume", "left ventricular end-diastolic volume"),
        ("no evidence of metastatic liver disease", "evidence of metastatic liver disease"),
        ("liver", "liver disease"),
        ("Ministry of Health, Kenya", "Ministry of Health, Brazil"),
        ("University of California, Davis", "University of California"),
        ("police", "policy"),
        ("organic", "organism"),
        ("CD4-", "CD4"),
        ("-5 °C", "5 °C"),
        ("Tessel AG", "Tessel Inc."),
        ("Marta J. Okonedo", "Marta K. Okonedo"),
        ("Orin Vale Jr.", "Orin Vale"),
        ("Orin Vale III", "Orin Vale II"),
        ("Mr. Vale", "Mrs. Vale"),
        ("M.L.B. Logistics", "B.L.M. Logistics"),
        ("(-)-catechin", "catechin"),
        ("(±)-catechin", "(−)-catechin"),
        ("Hemoglobin AS", "Hemoglobin"),
        ("1.5 mg", "1-5 mg"),
        ("2.5 million euros", "2.5 million"),
    ],
)
def test_different_names_stay_apart(one, other):
    assert clusters(pipeline("streaming_coref"), f"See {{{one}}} here.", f"See {{{other}}} there.") == [0, 1]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["An {atrial septal defect} ({ASD}).", "In autism spectrum disorder (ASD), {ASD} varies."], [0, 0, 1]),
        (["An atrial septal defect (ASD) closed. The {ASD} was small.", "An {atrial septal defect}."], [0, 0]),
        (["By {polymerase chain reaction} ({PCR}).", "We ran {PCR} twice."], [0, 0, 0]),
        (["An {atrial septal defect} ({ASD}).", "On autism spectrum disorder ({ASD}).", "{ASD}"], [0, 0, 1, 2]),
        (["In {New South Wales} it rained, and {NSW} flooded."], [0, 0]),
        (["Cells of {Escherichia coli} grew. {E. coli} is common.", "{Escherichia coli}"], [0, 0, 0]),
        (["{Ada Verne} spoke. {Verne} left.", "{Bo Verne} sang, and {Mr. Verne} bowed."], [0, 0, 1, 1]),
        (["Led by {Ada Lima} ({MIT}) and others.", "{MIT} grew."], [0, 1, 1]),
        (["We gave {sertraline} ({SSRI}) daily."], [0, 1]),
        (["{Cy Ian Ames|PERSON} joined the {CIA|ORG} early."], [0, 1]),
        (["In {New South Wales} it rained on {NSW} .", "The {NSW} ."], [0, 0, 1]),
        (["{Mexico City} is the capital of {Mexico} now."], [0, 1]),
        (["{Ohio University} is not {Ohio State University} at all."], [0, 1]),
        (["{Lung Cancer} Today. {Cancer} is common, and most cancer is treated."], [0, 1]),
        (["{Ada Verne} was born {Ada Rose Verne} , unlike {Ada May Verne} here."], [0, 0, 1]),
        (["{Orin Vale Jr.} is the son of {Orin Vale} ."], [0, 1]),
        (["{Ardent Motors Acceptance Corp} lends to buyers from {Ardent Motors Corp} here."], [0, 1]),
        (["{Orin Vale} met {Marta Vale} , and {M. Vale} left.", "{Marta Vale}"], [0, 1, 1, 1]),
        (["{Calder Industrial Machines Corp.} rose, and {CIM Corp.} is pleased."], [0, 0]),
        (["{Verne} spoke.", "{Ada Verne} left."], [0, 1]),
        (["{Oakland} has grown, and so has {Oakland Museum}, which {Oakland} funds."], [0, 1, 0]),
        (["{West Virginia} borders {Virginia} in the east."], [0, 1]),
        (["The {University of Turku} lies in {Turku} itself."], [0, 1]),
        (["{Universität Hamburg}, Bundesstrasse 5, 20146 {Hamburg}, Germany"], [0, 1]),
        (["Boston, {MA} 02115", "In {Massachusetts}.", "She has an {MA} in art."], [0, 0, 1]),
    ],
)
def test_short_forms_follow_their_document(texts, expected):
    assert clusters(pipeline("streaming_coref"), *texts) == expected


def test_labels_tell_one_word_names_apart_unless_ignored():
    texts = ["{Jordan|PERSON} flew to {Jordan|GPE} today.", "{Jordan|GPE} is dry.", "{Jordan|PERSON} is tall."]
    assert clusters(pipeline("streaming_coref"), *texts) == [0, 1, 1, 0]
    assert clusters(pipeline(("streaming_coref", {"ignore_labels": True})), *texts) == [0, 0, 0, 0]
    assert clusters(pipeline("streaming_coref"), "{Ada Ford|PERSON} founded {Ford|ORG} there.") == [0, 1]


def test_a_slip_of_the_ner_does_not_split_an_entity():
    assert clusters(pipeline("streaming_coref"), "{Verne|PERSON} and {Verne|ORG} and {Verne|PERSON} .") == [0, 0, 0]
    assert clusters(pipeline("streaming_coref"), "{Ada Verne|PERSON} came.", "{Ada Verne|ORG} left.") == [0, 0]


@pytest.mark.parametrize(
    ("lang", "texts", "expected"),
    [
        ("zh", ["{上海}很大。", "我在{上海}。", "{海上}有船。", "{北京大学}", "{北京}"], [0, 0, 1, 2, 3]),
        ("ru", ["{Анна Иванова} пришла, и {Иванова} ушла.", "{АННА ИВАНОВА}", "{Анна Петрова}"], [0, 0, 0, 1]),
        ("ar", ["{جامعة القاهرة} في {القاهرة}", "{القاهرة}"], [0, 1, 1]),
        ("hi", ["{भारत} देश", "{भारत} में", "{भारती} आई"], [0, 0, 1]),
        ("de", ["Die {Deutsche Bahn} ({DB}) fährt.", "{Deutsche Bahn}", "{Deutsche Bank}"], [0, 0, 0, 1]),
    ],
)
def test_other_languages(lang, texts, expected):
    assert clusters(pipeline("streaming_coref", lang=lang), *texts) == expected


STORED_NAMES = [
    "Kelmar AG", "Acme Widgets Inc.", "Marta J. Okonedo", "Dr. Orin Vale", "Mt. Orin", "(-)-catechin", "April 11",
    "Zürich, Schweiz", "J. O'Brien", "Tessel Bank Ltd",
]  # fmt: skip


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_stream_gives_its_names_the_ids_that_they_had(version):
    """Each sample saw `STORED_NAMES` with a limit of 5, so that half were evicted. They are never remade."""
    nlp = pipeline(("streaming_coref", {"limit": 5}))
    pipe = nlp.get_pipe("streaming_coref").from_bytes((SAMPLES / f"stream-v{version}-names.state").read_bytes())
    pipe.from_bytes(pipe.to_bytes())
    ids = [nlp(marked(nlp, f"{{{name}}}")).ents[0]._.cluster for name in reversed(STORED_NAMES)]
    assert ids[::-1] == (SAMPLES / f"stream-v{version}-names.txt").read_text().split()
    pipe.reset()
    assert clusters(nlp, "{Kelmar AG}", "{Kelmar}") == [0, 0]


def test_a_stream_that_was_stored_empty_begins_as_a_new_one():
    nlp = pipeline("streaming_coref")
    nlp.get_pipe("streaming_coref").from_bytes((SAMPLES / "stream-v1-empty.state").read_bytes())
    assert clusters(nlp, "{Kelmar AG}", "{Kelmar}") == [0, 0]
