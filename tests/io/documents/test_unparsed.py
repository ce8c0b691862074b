import json

from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents.readers import documents_in
from spacy_clusterlink.io.documents.reading import Reading
from spacy_clusterlink.io.documents.unparsed import Unparsed, lines_or_documents_in

PLAIN = json.dumps({"text": "a", "spans": [{"start": 0.0, "end": 1}]})
BIOC = {"id": "1", "passages": [{"offset": 0, "text": "b"}]}
OTHERS = [BIOC, {"documents": [BIOC, BIOC]}, {"text": "c", "sentences": 1}, {"text": "d" * 200}, {"text": 1}, []]


def taken(documents):
    found = []
    try:
        found.extend(each.parsed() if isinstance(each, Unparsed) else each for each in documents)
    except ClusterlinkError as error:
        found.append(str(error))
    return found


def test_lines_that_are_parsed_late_give_what_the_reader_does(tmp_path):
    path, reading = tmp_path / "in.jsonl", Reading(max_length=100)

    @settings(max_examples=150)
    @given(st.lists(st.just(PLAIN) | st.sampled_from(["", " ", f" {PLAIN}", '{"a', *map(json.dumps, OTHERS)])))
    def check(lines):
        path.write_text("\n".join(lines))
        assert taken(lines_or_documents_in([path], reading)) == taken(documents_in([path], reading))

    check()
    path.write_text(PLAIN)
    assert list(lines_or_documents_in([path], reading)) == [Unparsed(PLAIN, str(path), 1)]
