"""Small documents in the formats that the readers take."""

PUBTATOR = """1|t|Aspirin | ulcers
1|a|Renal and hepatic failure, V600E.
1\t0\t7\tAspirin\tChemical\tMESH:D001241
1\t10\t16\tulcers\tDisease\t-1
1\t17\t42\tRenal and hepatic failure\tDisease\t D1|D2+OMIM:3 \trenal failure|hepatic failure
1\t27\t42\thepatic failure\tDisease
1\t44\t49\tV600E\tMutation\tp|SUB|V|600|E
1\tCID\tD001241\tD1

1|t|Again
1|a|
"""
BIOC = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source>s</source><date/><key/>
<document><id>007</id><infon key="year">2020</infon>
<passage><infon key="type">title</infon><offset>0</offset><text>Café &amp; aspirin</text>
<annotation id="a"><infon key="type">Chemical</infon><infon key="identifier">MESH:D1</infon>
<location offset="{0}" length="7"/><text>aspirin</text></annotation>
<annotation id="topic"><infon key="identifier">D9</infon><text/></annotation></passage>
<passage><offset>{1}</offset>
<sentence><offset>{1}</offset><text>Yes.</text></sentence>
<sentence><offset>{2}</offset><text>Renal or liver failure.</text>
<annotation id="b"><infon key="MESH">-1</infon><infon key="by">me</infon>
<location offset="{2}" length="5"/><location offset="{3}" length="7"/><text>Renal failure</text></annotation>
</sentence></passage>
<relation id="r"><infon key="type">CID</infon><node refid="a" role="cause"/></relation></document>
</collection>
"""
IN_CHARACTERS = BIOC.format(7, 15, 20, 35)
BIOC_RECORD = {
    "id": "007",
    "text": "Café & aspirin Yes. Renal or liver failure.",
    "spans": [
        {"start": 7, "end": 14, "id": "a", "label": "Chemical", "kb_ids": ["D1"]},
        {"start": 20, "end": 42, "fragments": [[20, 25], [35, 42]], "id": "b", "infons": {"by": "me"}},
    ],
    "infons": {"year": "2020"},
    "passages": [
        {
            **{"start": 0, "end": 14, "infons": {"type": "title"}},
            "annotations": [{"id": "topic", "infons": {"identifier": "D9"}, "text": ""}],
        },
        {"start": 15, "end": 43, "sentences": [{"start": 15, "end": 19}, {"start": 20, "end": 43}]},
    ],
    "relations": [{"id": "r", "infons": {"type": "CID"}, "nodes": [{"refid": "a", "role": "cause"}]}],
}
PUBMED = """<?xml version="1.0" ?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle, 1st January 2025//EN" "pubmed_250101.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">1</PMID><Article>
<ArticleTitle>CO<sub>2</sub> in <i>E. coli</i>.</ArticleTitle>
<Abstract><AbstractText Label="AIM">Is p &lt;
   0.05?</AbstractText><AbstractText Label="UNLABELLED">Café.</AbstractText>
<CopyrightInformation>Ours</CopyrightInformation></Abstract></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>9</PMID></CommentsCorrections></CommentsCorrectionsList>
<OtherAbstract><AbstractText>Autre.</AbstractText></OtherAbstract></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>2</PMID><Article><ArticleTitle/><VernacularTitle>Titel</VernacularTitle>
</Article></MedlineCitation></PubmedArticle>
<PubmedBookArticle><BookDocument><PMID>3</PMID><Book><BookTitle>Book</BookTitle></Book>
<Abstract><AbstractText>About.</AbstractText></Abstract></BookDocument></PubmedBookArticle>
<DeleteCitation><PMID>4</PMID><PMID>5</PMID></DeleteCitation>
</PubmedArticleSet>
"""
