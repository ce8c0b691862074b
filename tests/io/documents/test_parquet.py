import datetime
import decimal
from pathlib import Path

import pytest
from notes import notes

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents.readers import Reading, documents_in

pa = pytest.importorskip("pyarrow", reason="needs pyarrow: install the parquet extra")
pq = pytest.importorskip("pyarrow.parquet")


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path="in.parquet", **options):
    return [document.record for document in documents_in([path], Reading(**options))]


def test_rows_read_like_the_json_that_they_were_made_from():
    records = [{key: note[key] for key in ("id", "text", "spans") if key in note} for note in notes(300)]
    pq.write_table(pa.Table.from_pylist(records), "no-suffix", row_group_size=70)
    assert read("no-suffix") == records


def test_values_that_json_lacks_become_strings_and_numbers():
    day = datetime.date(2024, 2, 29)
    columns = {
        "Abstract": pa.array(["a"]).dictionary_encode(),
        "at": pa.array([datetime.datetime(2024, 2, 29, 1, 2, 3)], pa.timestamp("ns")),
        "price": [decimal.Decimal("1.10")],
        "raw": [b"\xff\0"],
        "missing": [float("nan")],
        "nested": [{"days": [day, None], "n": 2**62 + 1}],
        "map": pa.array([[(1, day)]], pa.map_(pa.int8(), pa.date32())),
    }
    pq.write_table(pa.table(columns), "in.parquet")
    nested = {"days": ["2024-02-29", None], "n": 2**62 + 1}
    scalars = {"text": "a", "at": "2024-02-29T01:02:03", "price": "1.10", "raw": "/wA=", "missing": None}
    assert read(text_column="abstract") == [scalars | {"nested": nested, "map": {"1": "2024-02-29"}}]
    with pytest.raises(ClusterlinkError, match=r"no column 'text'\. Give --text-column with one of Abstract, at"):
        read()


def test_a_bad_row_is_named_or_skipped_and_a_cut_file_is_refused():
    pq.write_table(pa.table({"text": ["a", None, "c"]}), "in.parquet")
    with pytest.raises(ClusterlinkError, match=r"in\.parquet, line 2: the document has no 'text'"):
        read()
    assert read(skip_bad=True) == [{"text": "a"}, {"text": "c"}]
    Path("in.parquet").write_bytes(Path("in.parquet").read_bytes()[:-9])
    with pytest.raises(ClusterlinkError, match=r"in\.parquet: the Parquet data cannot be read"):
        read()


def test_text_that_opens_like_parquet_is_text_and_a_jobs_marker_is_no_document():
    Path("in").mkdir()
    Path("in/_SUCCESS").touch()
    Path("in/note.txt").write_text("PAR1 binds thrombin.")
    assert [record["text"] for record in read("in")] == ["PAR1 binds thrombin."]
