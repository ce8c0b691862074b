"""Linking in other languages. The names and sentences are model-written."""

import pickle
import random
import re
import subprocess
import sys

import pytest

from spacy_clusterlink import ClusterlinkError, Linker
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.search.searcher import Searcher
from spacy_clusterlink.kb.search.vocabulary import Vocabulary
from spacy_clusterlink.kb.search.word_forms import WordForms
from spacy_clusterlink.text.language import language

# Each mention is marked with the place of its name in the list.
INFLECTED = [
    ("de", "Rotes Kreuz|Europäische Zentralbank", "Von der {Europäischen Zentralbank|1} zum {Roten Kreuz|0}."),
    ("de", "Neue Zürcher Zeitung|Krankenhaus", "Laut der {Neuen Zürcher Zeitung|0} hilft es {Krankenhäusern|1}."),
    ("de", "Müller|Koeln|Österreichische Post", "{Mueller|0} kam aus {Köln|1} zur {Oesterreichischen Post|2}."),
    ("ru", "Москва|Чёрное море|Казань", "Он жил в {Москве|0} и отдыхал на {Чёрном море|1}."),
    ("ru", "Нижний Новгород|Киев|Россия|Египет", "Из {Нижнего Новгорода|0} в {Киеве|1}, {России|2} и {Египте|3}."),
    ("uk", "Київ|Чорне море|Одеса", "Він жив в {Одесі|2}, на {Чорному морі|1}."),
    ("pl", "Warszawa|Kraków|Polska", "W {Warszawie|0}, {Krakowie|1} i w {Polsce|2}."),
    ("pl", "Morze Bałtyckie|Morze Czarne", "Leży nad {Morzem Bałtyckim|0}."),
    ("pl", "Uniwersytet Jagielloński|Łódź", "Uczy na {Uniwersytecie Jagiellońskim|0} i w {Łodzi|1}."),
    ("cs", "Praha|Karlova univerzita|Brno", "Studuje v {Praze|0} na {Karlově univerzitě|1} a v {Brně|2}."),
    ("fi", "Helsinki|Turku|Tampere", "Asuin {Helsingissä|0}, {Turussa|1} ja {Tampereella|2}."),
    ("fi", "Suomen Pankki|Suomi", "Hän on {Suomen Pankissa|0}, {Suomessa|1}."),
    ("tr", "Ankara|İstanbul|Merkez Bankası", "Dün {Ankara|0}'dan {İstanbul|1}'a, {Merkez Bankasına|2} gitti."),
    ("hu", "Budapest|Magyar Nemzeti Bank", "{Budapesten|0} él, és a {Magyar Nemzeti Bankban|1} dolgozik."),
    ("sv", "Röda korset|Göteborg|sjukhus", "{Göteborgs|1} {sjukhuset|2} fick {Röda korsets|0} hjälp."),
    ("da", "Århus|København", "Fra {Aarhus|0} til {Københavns|1} lufthavn."),
    ("nl", "stoel|ziekenhuis|rode bloedcel", "De {stoelen|0} in {ziekenhuizen|1}, en {rode bloedcellen|2}."),
    ("fr", "Hôpital régional|cheval de course", "Les {hôpitaux régionaux|0} et les {chevaux de course|1}."),
    ("es", "Infección renal|luz solar|enfermero", "Las {enfermeras|2}, {infecciones renales|0} y {luces solares|1}."),
    ("it", "Malattia cronica|farmaco", "I {farmaci|1} per le {malattie croniche|0}."),
    ("pt", "Infecção renal|hospital", "As {infecções renais|0} nos {hospitais|1}."),
    ("el", "Αθήνα|Θεσσαλονίκη", "Ο δήμαρχος της {Αθήνας|0} και της {Θεσσαλονίκης|1}."),
    ("yo", "Ìbàdàn|Èkó", "Mo ń gbé ní {Ibadan|0}."),
    ("zh", "北京|上海", "我住在{北京|0}"),
]  # fmt: skip


@pytest.fixture
def linker(make_kb):
    def make(lang, names):
        return Linker(make_kb(**{f"E{at}": name for at, name in enumerate(names.split("|"))}), lang=lang)

    return make


def link_one(linker, name):
    [record] = linker.link([{"text": name, "spans": [{"start": 0, "end": len(name)}]}])
    return record["spans"][0]


@pytest.mark.parametrize(("lang", "names", "marked"), INFLECTED, ids=[case[0] for case in INFLECTED])
def test_inflected_names_are_found_and_linked(linker, lang, names, marked):
    text, expected = "", []
    for before, mention, number in re.findall(r"([^{]*)(?:\{(.*?)\|(\d)\})?", marked):
        text += before + mention
        expected += [(len(text) - len(mention), len(text), f"E{number}")] if mention else []
    given = {"text": text, "spans": [{"start": start, "end": end} for start, end, _ in expected]}
    for record in linker(lang, names).link([given] if lang == "zh" else [given, text]):
        assert [(span["start"], span["end"], span["kb_id"]) for span in record["spans"]] == expected


@pytest.mark.parametrize(
    ("lang", "names", "mention"),
    [
        ("de", "Vertriebsleiter|Leiter|Vertrieb", "Leiter des Vertriebs"),
        ("de", "Leiter Vertrieb|Leiter|Vertriebsweg", "Vertriebsleiterin"),
        ("de", "Lehrer|Fahrlehrer", "Lehrer/Lehrerin"),
        ("sv", "cancer av lunga|cancer|lunga", "lungcancer"),
        ("nl", "Universiteit van Amsterdam|Amsterdam", "Universiteit Amsterdam"),
        ("es", "Banco de España|España|Banco de Italia", "el Banco España"),
        ("tr", "Türkiye|Türk", "Türkiye'nin"),
        ("de", "Bayern|Bayer", "Bayern"),
        ("en", "Israel|Disraeli", "Israeli"),
        ("en", "South Korea|Korean Air|North Korea", "South Koreans"),
        ("en", "China|Pino Torinese", "Chinese"),
    ],
)
def test_the_first_name_is_meant(linker, lang, names, mention):
    assert link_one(linker(lang, names), mention)["kb_id"] == "E0"


def test_a_character_that_is_also_a_particle_counts(make_kb):
    [(_, score)] = Searcher(open_index(make_kb(A="海")), lang="zh").scored_ids(("上海",), 1, None)
    assert score < 0.9


def test_a_languages_own_negation_counts(linker):
    german = linker("de", "Migräne mit Aura|Fieber")
    assert link_one(german, "Migräne ohne Aura")["kb_id"] is None
    assert link_one(german, "Migräne mit einer Aura")["kb_id"] == "E0"


def test_an_inflected_name_scores_almost_like_an_exact_one(linker):
    russian, english = (linker(lang, "Чёрное море|Белое море") for lang in ("ru", "en"))
    assert link_one(russian, "Чёрном морем")["score"] > 0.9 * link_one(russian, "Чёрное море")["score"]
    assert link_one(english, "Чёрного моря")["kb_id"] is None


def test_compounds_with_one_head_are_related_in_part(make_kb):
    index = open_index(make_kb(A="Kinderarzt", B="Zahnrad", C="Kindergarten"))
    related = Searcher(index, lang="de").lexicon.rules.related("tierarzt")
    assert [(index.words[word], 0 < factor < 0.5) for word, _, factor in related] == [("kinderarzt", True)]


@pytest.mark.parametrize(
    ("lang", "names", "text"),
    [
        ("es", "María López|Roma", "Mario López vio a Romo."),
        ("es", "Más|Nuevo León|Trabajo", "Hay más trabajo en León."),
        ("de", "Für|Diener|Becker", "Der Dienst für den Bäcker."),
        ("ru", "Быль|Они|Город", "Они были в городе."),
    ],
)
def test_the_finder_passes_over_everyday_words_and_other_names(linker, lang, names, text):
    assert next(linker(lang, names).link([text]))["spans"] == []


@pytest.mark.parametrize("seed", range(3))
def test_words_with_a_piece_are_those_that_hold_it(make_kb, seed):
    rng = random.Random(seed)
    words = sorted({"".join(rng.choices("bdкж", k=rng.randint(2, 9))) for _ in range(300)})
    vocabulary = Vocabulary(open_index(make_kb(**{word: word for word in words})))
    for word in rng.sample(words, 100):
        start = rng.randrange(len(word))
        piece = f" {word} "[start : start + rng.randint(3, 8)]
        assert list(vocabulary.holding(piece, 8)) == [w for w in words if piece in f" {w} " and len(w) <= 8]


@pytest.mark.parametrize("code", ["de", "ru", "fi"])
def test_the_look_up_finds_nearly_all_forms_that_a_pass_over_the_index_does(make_kb, code):
    common = sorted(list(language(code).frequencies)[300:6000])[1000:1600]
    index = open_index(make_kb(**{f"E{at}": word for at, word in enumerate(common)}))
    forms, words = WordForms(Vocabulary(index), language(code)), set(index.words) - language(code).function_words
    expected = {(one, other) for one in words for other in words if forms.inflection.are_forms(one, other)}
    found = {(one, other) for one in words for other in forms.of(one)}
    assert found <= expected and len(found) - len(words) > 0.97 * (len(expected) - len(words)) > 100


def test_a_run_of_letters_is_not_respelled_at_each_of_them(make_kb):
    forms = WordForms(Vocabulary(open_index(make_kb(B="Baecker"))), language("de"))
    assert forms.key("backer") == forms.key("baecker")
    forms.key("ta" * 200)
    assert forms.of.cache_info().misses < 10


def test_codes():
    assert {language(code) for code in ("de", "DE", "de-CH", "de_DE.UTF-8", "deu")} == {language("de")}
    assert language("no") is language("nb")
    for code in ("klingon", "", "punctuation", "../de"):
        with pytest.raises(ClusterlinkError, match="Give a code such as"):
            language(code)


def test_a_searcher_keeps_its_language_in_another_process(make_kb):
    searcher = Searcher(open_index(make_kb(A="Москва")), lang="RU")
    assert pickle.loads(pickle.dumps(searcher.lexicon)).language is language("ru")
    assert pickle.loads(pickle.dumps(searcher)).scored_ids(("Москве",), 1, None) == [("A", 1.0)]


def test_zipf():
    assert language("de").zipf("Straße") > 5 > language("de").zipf("Niere") > 3
    assert language("tr").zipf("İstanbul") > 5
    assert language("de").zipf("zorbital") == language("yo").zipf("mo") == 0


def test_english_loads_neither_library_for_given_spans(make_kb):
    script = (
        "import sys; from spacy_clusterlink import Linker; "
        "assert next(Linker(sys.argv[1]).link([{'text': 'Kidney stones.', 'spans': [{'start': 0, 'end': 13}]}])); "
        "assert not {'wordfreq', 'Stemmer'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, make_kb(A="kidney stone")], check=True)
