"""A small case for each thing that the finder must get right on any KB. The names and sentences are model-written."""

import json
from pathlib import Path

import pytest
from marked_links import answers, entity, unmarked

from spacy_clusterlink import Linker

SAMPLES = list(
    map(json.loads, (Path(__file__).parents[2] / "samples" / "finding.jsonl").read_text("utf-8").splitlines())
)

# A KB, a text with every link marked, and perhaps a language. In a KB, ids count from 1, and a type follows a colon.
CASES = {
    # The page
    "numbered-list": ("chest pain; nausea", "1. {nausea|2}\n2. rash on the chest\n3. pain in both knees"),
    "bare-list": ("back pain; cough", "{cough|2}\nrash on the back\npain on walking"),
    "capitalised-list": ("knee pain; fever", "Swelling of the left knee\nPain at night\n{Fever|2}"),
    "fields": ("short neck; rash", "Stature: short\nNeck: supple\nSkin: {rash|2}"),
    "cells": ("blood pressure; glucose", "urine\tblood\tpressure\t{glucose|2}"),
    "barred-cells": ("liver failure; sepsis", "| liver | failure | {sepsis|2} |"),
    "spaced-cells": ("heart failure; gout", "organ    heart     failure rate    {gout|2}"),
    "paragraphs": ("lung cancer; asthma", "It spread to the lung\n\ncancer is rare in {asthma|2}."),
    "sentences": ("chest pain; fever", "He has no pain. Chest is clear, and the {fever|2} has gone."),
    "wrapped-proper-name": ("New Halden:City; Orvik:City", "After a year in {Orvik|2} she moved to {New\nHalden|1}."),
    "wrapped-item": ("peptic ulcer; gout", "- a long history of a bleeding {peptic\n  ulcer|1}\n- {gout|2}"),
    "wrapped-windows": ("renal failure; gout", "The patient went into {renal\r\nfailure|1} on the third day."),
    "broken-word": ("pneumonia; anemia", "He came in with {pneu-\nmonia|1} and a mild {ane-\n  mia|2}."),
    "true-hyphen-at-line-end": ("aspirin; asthma", "She has had {aspirin|1}-\ninduced {asthma|2} for years."),
    "address": ("aspirin; gout", "See https://example.org/aspirin/dose or write to gout@example.org about {gout|2}."),
    "dash": ("back pain; gout", "rash on the back - pain on walking - {gout|2}"),
    "other-line-ends": ("back pain; gout", "- rash on the back\r- pain at night\u2028- {gout|2}"),
    "fields-on-a-line": ("Cardiomegaly|Enlarged heart; Fever", "Liver: enlarged Heart: normal Other: {fever|2}"),
    "html-cells": ("goat cheese; walnut", "<tr><td>goat</td><td>cheese</td><td>{walnut|2}</td></tr>"),
    "json-fields": ("Enlarged heart; Fever", '["enlarged", "heart", "{fever|2}"]'),
    "narrow-cells": ("sea salt; paprika", "origin  sea  salt  2%\nspice  {paprika|2}  no  1%"),
    "quoted-wrap": ("olive oil; garlic", "> Fry the {garlic|2} in two spoons of {olive\n> oil|1} until it softens."),
    "narrow-wrap": ("Ingrid Vasseur:Person; Norvane:Team", "A late goal by\nsubstitute {Ingrid\nVasseur|1} won it."),
    # Variants
    "other-plurals": ("tomato; Bay Leaf; utility knife", "Cut {tomatoes|1}, {bay leaves|2} with {utility knives|3}."),
    "participle": ("Jaundice; Cough; negligence", "He was {jaundiced|1} and {coughing|2}. They were {negligent|3}."),
    "ending-of-a-state": ("Lymphocytosis; Hepatitis; Gout", "Each lymphocyte in the hepatic vein was counted."),
    "without-its-kind": ("Orvik United Football Club:Team; Norvane:Team", "{Orvik United|1} beat {Norvane|2}."),
    "without-a-middle-word": ("Halden Antitrust Act; Clean Air Act", "The suit was brought under the {Halden Act|1}."),
    "middle-initial": ("Ingrid Maria Vasseur:Person; Norvane:Company", "It was {Ingrid M. Vasseur|1} who won."),
    "another-region": ("North Orvik Valley:Place; Norvane:Company", "She farms in the Orvik Valley."),
    "signs": ("C++:Language; Carbon:Language; .NET:Framework", "It is in {C++|1}, as C1 says, and not on {.NET|3}."),
    "ampersand": ("AT&T:Company; Norvane:Company", "{AT&T|1} and {Norvane|2} raised prices."),
    "letter-missing": ("azithromycin; warfarin", "Started on {azithromicin|1}, and {warfrin|2} was held."),
    "letters-swapped": ("Pneumothorax; Asthma; Gout", "The scan showed a small {pnuemothorax|1}."),
    "misspelt-in-phrase": ("atrial fibrillation; gout", "She has {atrial fibrilation|1}."),
    "misspelt-place": ("Philadelphia:City; Orvik:City", "They flew from {Orvik|2} to {Philadelpia|1}."),
    "another-word-is-no-slip": ("prednisone; contract", "She took prednisolone, and kept in contact."),
    "adjectives": ("Anemia; Bradycardia; Cyanosis", "She was {anemic|1}, {bradycardic|2} and {cyanotic|3}."),
    "adjectives-of-learned-words": ("Hypoxia; Obesity; Gout", "He is {obese|2}, and became {hypoxic|1}."),
    "last-word-left-out": ("Systemic Lupus Erythematosus; Gout; Asthma", "She has {systemic lupus|1}."),
    "last-letter": ("omeprazole; atorvastatin", "Given {omeprazol|1} and {atorvastatine|2}."),
    "inner-word-left-out": ("systolic heart murmur; gout", "There was a soft {systolic murmur|1}."),
    "word-written-as-two": ("brittle toenail; gout", "She has {brittle toe nails|1}."),
    "doubled-letter": ("scarring; rash", "There is a {scar|1} on the knee."),
    "opposite": ("hypertension; hyperglycemia", "He had hypotension and hypoglycemia."),
    "negated": ("small cell carcinoma; gout", "It was a non-small cell carcinoma."),
    "turned": ("kidney cyst; Pain, Chest", "A {cyst of the kidney|1} gave him {chest pain|2}."),
    "chance-order": ("heart rate; river bank; insulin", "At that rate heart drugs and {insulin|3} cost more."),
    "needed-word-left-out": ("left heart failure; left heart catheter", "The left heart looked normal."),
    "shorter-product": ("Kestrel Trail Runner Shoe; Orvik Tent", "I wore the {Kestrel Trail Runner|1} all week."),
    "word-put-in": ("short thumb; cleft palate", "He has a {short right thumb|1}."),
    "hyphen-more": ("preauricular pit; gout", "Two {pre-auricular pits|1} were seen."),
    "note": ("Mercury (planet); Jaguar (animal); Gout", "The probe flew past {Mercury|1} in May."),
    "legal-form": ("Kelmar GmbH; Norvane Inc.; Tessel Bank plc", "{Kelmar|1} sold {Norvane|2} to {Tessel Bank|3}."),
    "greek": ("TGFB1|TGF-beta 1; TP53", "They measured {TGF-β1|1} and {TP53|2}."),
    "salt": ("valproic acid; lithium", "She takes {valproate|1} and {lithium|2}."),
    "initial": ("Staphylococcus aureus; Candida albicans", "Both {S. aureus|1} and {C. albicans|2} grew."),
    "other-initial": ("Escherichia coli; Gout", "Only C. coli grew."),
    "saint": ("Saint Louis:City; Orvik:City", "He moved from {St. Louis|1} to {Orvik|2}."),
    "article": ("The Hague:City; Orvik:City", "He works in {The Hague|1}."),
    "possessive": ("Orvik:City; Norvane:Company", "{Norvane|2}'s plant is {Orvik|1}'s largest."),
    # Lists of names
    "shared-head": ("breast cancer; ovarian cancer", "A history of {breast|1} and {ovarian cancer|2}."),
    "three-conjuncts": ("lung cancer; liver cancer; skin cancer", "Cases of {lung|1}, {liver|2} or {skin cancer|3}."),
    "shared-opening": ("hepatitis B; hepatitis C; gout", "Tests for {hepatitis B|1} and {C|2} were sent."),
    "numbers": ("SMAD2; SMAD3; SMAD4", "It acts through {SMAD2|1}/{3|2} signalling."),
    "longer-symbol": ("IL2|IL-2|interleukin 2; IL2RA|interleukin 2 receptor", "It binds the {IL-2 receptor|2}."),
    "half-a-word": ("hypothyroidism; hyperthyroidism", "Either {hypo|1}- or {hyperthyroidism|2} is possible."),
    # References
    "common-surname": ("Ann Baker:Person; Norvane:Company", "{Ann Baker|1} spoke. They cheered when {Baker|1} left."),
    "particles": ("Ingrid van der Orvik:Person; Norvane", "{Ingrid van der Orvik|1} won, and {van der Orvik|1} left."),
    "initials": ("Orvik Harbour Board; Norvane", "The {Orvik Harbour Board|1} met. The {OHB|1} has no money."),
    "surname-with-title": ("Ingrid Vasseur; Norvane", "{Ingrid Vasseur|1} resigned. Ms. {Vasseur|1} gave no reason."),
    "another-bearer": ("Ingrid Vasseur; Norvane", "{Ingrid Vasseur|1} met her brother, Paul Vasseur."),
    "first-word": ("Kelmar Holdings; Orvik Steel", "{Kelmar Holdings|1} fell. Investors left {Kelmar|1} in droves."),
    "points-back": ("corneal dystrophy; gout", "He has {corneal dystrophy|1}. The {dystrophy|1} is stable."),
    "organ-is-no-reference": ("enlarged spleen; gout", "She had an {enlarged spleen|1}. The spleen was removed."),
    "common-head-is-no-reference": ("heart attack; gout", "He had a {heart attack|1}. The attack on the town failed."),
    "abbreviation": ("acute kidney injury; gout", "{Acute kidney injury|1} ({AKI|1}) is common. {AKI|1} kills."),
    "abbreviation-in-name": ("embryonic stem cell; gout", "We used {embryonic stem (ES) cells|1}. {ES cells|1} grew."),
    "defined-otherwise": ("multiple sclerosis|MS; insulin", "Mass spectrometry (MS) found {insulin|2}. MS is quick."),
    "symbol-without-long-form": ("TNF; IL6; EGFR", "Tumour necrosis factor ({TNF|1}) rose, and then {TNF|1} fell."),
    "letters-reordered": ("myotonic dystrophy; gout", "{Myotonic dystrophy|1} ({DM|1}) is rare. {DM|1} is inherited."),
    # Ordinary words
    "companies": ("Apple:Company; Target:Company; Gap:Company", "An apple hit the target, said {Apple|1}."),
    "companies-by-form": ("Apple Inc.; Target Corp.; Norvane Ltd", "An apple hit the target, said {Norvane|3}."),
    "companies-by-text": ("Oracle; Amazon; Norvane Systems", "No oracle could tell what {Norvane Systems|3} earns."),
    "towns": ("Police:City; Man:City; March:City; Orvik:City", "Police held a man in {Orvik|4} on March 3."),
    "street": ("Oxford:City; Orvik:City", "The shop on Oxford Street is the largest in {Orvik|2}."),
    "street-and-town": ("Oxford:City; Orvik:City", "She lives in {Oxford|1}, and shops on Oxford Street."),
    "two-bearers": ("Ingrid Vasseur:Person", "{Ingrid Vasseur|1} met Paul Vasseur. It was {Vasseur|1} who won."),
    "after-a-first-word": ("Orvik:City; Halden:City", "Visiting {Orvik|1} is easy. Yesterday {Halden|2} flooded."),
    "person": ("Jackson:City; Orvik:City", "Mayor Ann Jackson of {Orvik|2} spoke. Jackson said no."),
    "capitalised-terms": ("Fever; Cough; Back Pain", "She has a {fever|1}, a {cough|2} and {back pain|3}."),
    "capitalised-things": ("Apple; Banana; Carrot", "She ate an {apple|1} and two {carrots|3}."),
    "capitalised-jobs": ("Nurse; Software Engineer; Baker", "We need a {nurse|1} and two {software engineers|2}."),
    "capitalised-drugs": ("Aspirin; Warfarin; Insulin", "He takes {aspirin|1} and {insulin|3}."),
    "kb-in-capitals": ("FEVER; CHEST PAIN; ACUTE BRONCHITIS", "She has a {fever|1} and {chest pain|2}."),
    "brands": ("norethisterone|Heather; miconazole|Cruex; zinc", "She picked heather and took {zinc|3}."),
    "brand": ("zolpidem|Ambien; zaleplon|Sonata", "She takes {Sonata|2}, and once took {ambien|1}."),
    "inflected-proper-name": ("Bill Gates:Person; Orvik:City", "They bill gates and fences separately in {Orvik|2}."),
    "reordered-proper-name": ("Bank of Orvik:Company; Norvane:Company", "In Orvik banks lend to {Norvane|2}."),
    "plural-is-no-letter": ("vitamin; vitamin S; gout", "These {vitamins|1} are cheap."),
    "article-is-no-letter": ("hepatitis A; gout", "He had hepatitis a year ago, and {gout|2}."),
    "quantities": ("MG; G6; morphine", "Give 5 mg of {morphine|3}, or 6 g."),
    "unit": ("mercury|Hg; zinc", "It fell to 90 mm Hg after {zinc|2}."),
    "symbols-in-lower-case": ("CAT; SET; WAS; TP53", "The cat was set down, and {TP53|4} was sequenced."),
    "symbols": ("MET; KIT; EGFR", "The tumour had changes in {MET|1}, {KIT|2} and {EGFR|3}."),
    "heading-in-capitals": ("SET; IMPACT; KRAS", "THE IMPACT OF A NEW SET OF RULES\nWe sequenced {KRAS|3}."),
    "text-in-capitals": ("chest pain; aspirin", "PATIENT WITH {CHEST PAIN|1} WAS GIVEN {ASPIRIN|2}."),
    "text-without-capitals": ("Orvik:City; New Halden:City", "we drove from {orvik|1} to {new halden|2}"),
    "sentence-start": ("Norvane:Company; Shell:Company", "{Norvane|1} rose. {Shell|2} fell."),
    "famous-names": ("Germany:Country; China:Country; London:City", "{Germany|1} won. {China|2} too. {London|3} lost"),
    "verb-opens-sentence": ("Reading:City; Bath:City", "Trains to {Bath|2} stop. Reading the notice, we left."),
    "across-a-comma": ("chest pain; fever", "Despite the pain, chest films were clear of {fever|2}."),
    "verb": ("Lead; Zinc", "Too much {zinc|2} may lead to harm."),
    "code": ("Charger LG-18; Charger LG-36; Saw KS-5", "Please send one {LG-18|1} and two {LG36|2}."),
    "short-acronyms": ("United States|US:Country; United Kingdom|UK:Country", "The {UK|2} told us about the {US|1}."),
    "acronym-like-a-word": ("World Health Organization|WHO:Agency", "Ask the {WHO|1} who is right."),
    "money": ("3M:Company; Norvane:Company", "{Norvane|2} paid $3M for it."),
    "shouted-proper-names": ("Express:App; Make:App; Norvane:App", "WE MAKE NO EXPRESS CLAIM.\nUse {Norvane|3}."),
    "sports": ("Tennis; Golf; Rugby; Judo", "She plays {tennis|1} and {golf|2}."),
    "typed-terms": ("Anchovy:Food; Basil:Food", "Add the {anchovies|1} and some {basil|2}."),
    # Other scripts and languages
    "within-chinese-words": ("人参; 白酒", "很多人参加了会议，喝了{白酒|2}。"),
    "in-japanese-words": ("京都:City; パン; タイ:Country", "東京都でパンダのタイトルと{パン|2}を見た", "ja"),
    "within-thai-words": ("อาหาร; ตา; มา", "ตามหาสมาชิก"),
    "german-genitive": ("Ingrid Vasseur:Person", "{Ingrid Vasseur|1} ging. {Vasseurs|1} Nachfolger kam.", "de"),
    "german-half": ("Vorderrad; Hinterrad", "Bitte {Vorder|1}- und {Hinterrad|2} prüfen.", "de"),
    "famous-in-russian": ("Россия:Country; Москва:City", "{Россия|1} велика. Он жил в {Москве|2}.", "ru"),
    "famous-in-german": ("Deutschland; Berlin; Bonn", "{Deutschland|1} wählt in {Berlin|2}.", "de"),
    "german-split-compound": ("Bohrhammer; Akkuschrauber", "Ich suche einen {Akku Schrauber|2}.", "de"),
    "chinese": ("北京大学; 上海; 北京", "我在{北京大学|1}读书，住在{上海|2}。"),
    "chinese-order": ("蜜蜂; 牛奶", "他喝{牛奶|2}加蜂蜜。", "zh"),
    "chinese-with-number": ("2型糖尿病; 1型糖尿病", "患者有{2型糖尿病|1}。", "zh"),
    "japanese": ("糖尿病; アスピリン; 喘息", "患者は{糖尿病|1}で{アスピリン|2}を飲んでいる。", "ja"),
    "thai": ("เบาหวาน; ความดันโลหิตสูง", "ผู้ป่วยเป็น{เบาหวาน|1}และ{ความดันโลหิตสูง|2}มานาน"),
    "korean": ("당뇨병; 고혈압", "환자는 {당뇨병|1}과 {고혈압|2}이 있다."),
    "german-catalogue": ("Bohrmaschine; Akkuschrauber; Tisch", "Zwei {Bohrmaschinen|1} sind am {Tisch|3}.", "de"),
    "german-slip": ("Bohrmaschine; Akkuschrauber", "Ich suche einen {Akkuschraubr|2} oder {Akku-Schrauber|2}.", "de"),
    "german-list": ("rote Tinte; blaue Tinte", "Wir liefern {rote|1} und {blaue Tinte|2}.", "de"),
}  # fmt: skip


def entities_of(kb):
    rows = [row.partition(":") for row in kb.split("; ")]
    return [entity(str(id_), names, types=[type_] * bool(type_)) for id_, (names, _, type_) in enumerate(rows, 1)]


def links_in(linker, text):
    [record] = linker.link([text])
    return [(span["start"], span["end"], span["kb_id"]) for span in record["spans"] if span["kb_id"]]


@pytest.mark.parametrize("case", CASES)
def test_the_links_are_those_that_are_marked(make_kb, case):
    kb, marked, *lang = CASES[case]
    record, linker = unmarked(marked), Linker(make_kb(*entities_of(kb)), lang=[*lang, "en"][0])
    text = record["text"]
    expected = [(text[s["start"] : s["end"]], id_) for s, id_ in zip(record["spans"], answers(marked), strict=True)]
    assert [(text[start:end], id_) for start, end, id_ in links_in(linker, text)] == expected


@pytest.mark.parametrize("step", [1, -1], ids=["as-listed", "reversed"])
@pytest.mark.parametrize("case", [case for case in SAMPLES if not case.get("hard")], ids=lambda case: case["id"])
def test_the_sample_cases(make_kb, case, step):
    expected = [(span["start"], span["end"], *span["kb_ids"]) for span in case["spans"]]
    assert links_in(Linker(make_kb(*case["kb"][::step])), case["text"]) == expected
