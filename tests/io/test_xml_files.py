import gzip

import pytest

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io import xml_files
from spacy_clusterlink.io.files import open_text
from spacy_clusterlink.io.xml_files import inner_text, root_tag

XML = """<?xml version="1.0" encoding="{}"?>
<!DOCTYPE set SYSTEM "set.dtd">
<set><skipped>no</skipped>
<a n="1">café <i>&amp;</i> <b>tea</b></a>
<b><![CDATA[<x>]]>&#955;</b></set>
"""


def read_elements(path, tags):
    with open_text(path) as text:
        yield from xml_files.elements(text, tags)


def read(path, tags=("a", "b")):
    return [(line, element.tag, inner_text(element)) for line, element in read_elements(path, tags)]


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        *[("UTF-8", saved) for saved in ("utf-8", "utf-8-sig", "utf-16", "cp1252")],
        *[("UTF-16", "utf-8"), ("ISO-8859-1", "latin-1"), ("ISO-8859-1", "utf-8")],
    ],
)
def test_elements_read_the_same_however_the_file_was_saved(tmp_path, declared, saved):
    path = tmp_path / "x"
    path.write_bytes(gzip.compress(XML.format(declared).replace("\n", "\r\n").encode(saved)))
    (tmp_path / "set.dtd").write_text("not a DTD, so opening it would fail")
    assert read(path) == [(4, "a", "café & tea"), (5, "b", "<x>λ")]
    with open_text(path) as text:
        assert root_tag(text) == "set"
        assert len(list(xml_files.elements(text, ["a", "b"]))) == 2


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE s [\n<!ENTITY e "x">]><s><a>&e;</a></s>', "line 2: .*entity 'e'"),
        ('<!DOCTYPE s [<!ENTITY e SYSTEM "other.txt">]><s><a>&e;</a></s>', "entity 'e'"),
        ('<!DOCTYPE s SYSTEM "s.dtd"><s><a>&nbsp;</a></s>', "entity 'nbsp'"),
        ("\n\n<s>\n<a></s>", "line 4: invalid XML"),
        ("<s><a>", "cut short"),
        ("<s/>x", "invalid XML"),
        ("<s/>\n<s>\n<a></s>", "line 3: invalid XML"),
        ('<?xml version="1.0" encoding="ISO-8859-15"?><s/>', "declares the encoding ISO-8859-15"),
        pytest.param("<s>" * 201, "nested over 200", id="deep"),
        pytest.param("<s><!--" + "x" * 200_000, "comment is over", id="long comment"),
        pytest.param("<s>\n<a>" + "x" * 400_000, "over .* in the <a> that starts on line 2", id="long record"),
    ],
)
def test_bad_xml_is_refused(tmp_path, monkeypatch, xml, message):
    monkeypatch.setattr(xml_files, "MAX_TAG_BYTES", 100_000)
    monkeypatch.setattr(xml_files, "MAX_RECORD_BYTES", 200_000)
    (tmp_path / "x").write_text(xml)
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path / "x")


def test_joined_files_read_as_one_wherever_the_chunks_end(tmp_path, monkeypatch):
    one = XML.format("UTF-8")
    (tmp_path / "x").write_text(one + "\ufeff" + one + "<set><a>last</a></set>", encoding="utf-8")
    for size in range(60, 130):
        monkeypatch.setattr("spacy_clusterlink.io.files._CHUNK", size)
        assert [line for line, *_ in read(tmp_path / "x")] == [4, 5, 9, 10, 11]


def test_one_long_line_streams_up_to_its_fault(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_clusterlink.io.files.MAX_LINE_LENGTH", 1_000)
    monkeypatch.setattr(xml_files, "MAX_TAG_BYTES", 1_000)
    (tmp_path / "x").write_text("<s>" + "<a>é</a>" * 20_000 + "<a></s>", encoding="utf-8")
    found = []
    with pytest.raises(ClusterlinkError, match="mismatched tag"):
        found.extend(element.text for _, element in read_elements(tmp_path / "x", ["a"]))
    assert found == ["é"] * 20_000
