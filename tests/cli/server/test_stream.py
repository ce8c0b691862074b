"""The server's stream is the command's, and holds exactly the documents that were answered."""

import json
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

from helpers import ROOT, clusterlink, pipeline, records
from serving import eventually, serving

from spacy_clusterlink.cli.server.receipts import Receipts
from spacy_clusterlink.linking.records import checked_input
from spacy_clusterlink.streaming.storage import STATE_FILE, read_state

TERMS = ROOT / "assets" / "terms.csv"
REPORTS = records((ROOT / "assets" / "stream.jsonl").read_text())

CODE = """
import warnings
import spacy

@spacy.registry.misc("fussy")
def fussy():
    def encode(spans):
        for span in spans:
            if span.text == "Zorn":
                warnings.warn(f"What is {span.text}?")
                raise KeyError(span.doc.text)
        return [{span.text: 1.0} for span in spans]

    return encode
"""


def about(name):
    return {"text": f"{name} was seen.", "spans": [{"start": 0, "end": len(name)}]}


def discovered(documents, *flags):
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    result = clusterlink("link", "-", "--kb", TERMS, "--discover", *flags, stdin=lines)
    assert result.returncode == 0, result.stderr
    return records(result.stdout)


def mentions_in(state):
    return read_state(state / STATE_FILE)["clusters"]["seen"]


def test_the_stream_outlasts_bad_requests_a_full_disk_and_a_kill_and_a_retry_adds_nothing(tmp_path):
    state, key = tmp_path / "state", {"Idempotency-Key": "second"}
    flags, expected = ["--kb", TERMS, "--discover", "--state", state], discovered(REPORTS)
    with serving(*flags) as server:
        assert server.link(REPORTS[:1]) == expected[:1]
        assert server.post({"documents": [about("Quill Harbour"), {"text": None}]}).status == 422

        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1000, limits[1]))
        refused = server.post({"documents": REPORTS[1:3]}, key)
        assert refused.status == 503 and "cannot be stored" in refused.detail and refused.headers["Retry-After"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

        assert server.link(REPORTS[1:3], key) == server.link(REPORTS[1:3], key) == expected[1:3]
        assert "another process" in clusterlink("link", "-", *flags, stdin="Text").stderr
    discovered(REPORTS[:3], "--state", tmp_path / "by-command")
    assert mentions_in(state) == mentions_in(tmp_path / "by-command")

    with serving(*flags) as server:
        assert json.dumps(server.link(REPORTS[1:3], key)) == json.dumps(expected[1:3])
        assert "another body" in server.post({"documents": REPORTS[:1]}, key).detail
        assert server.link(REPORTS[3:]) == expected[3:]

        answered, killed = {}, threading.Event()

        def client(number):
            for count in range(10_000):
                name = f"Strain {number}-{count}"
                try:
                    answered[name] = server.link([about(name)])[0]["spans"][0]["cluster"]
                except (OSError, HTTPException):
                    assert killed.is_set()
                    return

        before = mentions_in(state)
        with ThreadPoolExecutor(4) as pool:
            clients = pool.map(client, range(4))
            eventually(lambda: len(answered) >= 40)
            killed.set()
            server.process.kill()
            list(clients)
    assert len(answered) <= mentions_in(state) - before <= len(answered) + 4
    again = discovered(map(about, answered), "--state", state)
    assert [record["spans"][0]["cluster"] for record in again] == list(answered.values())


def test_a_request_that_fails_half_way_is_undone_and_its_text_is_not_logged(tmp_path):
    (code := tmp_path / "code.py").write_text(CODE)
    nlp = pipeline("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": name} for name in ("aspirin", "Qwop", "Zorn")])
    nlp.to_disk(model := tmp_path / "model")
    flags = ["--model", model, "--code", code, "--encoder", "fussy", "--stream-threshold", 0.5]
    good, state = {"text": "Qwop took aspirin."}, model / "state"
    with serving("--kb", TERMS, "--discover", "--state", state, *flags) as server, ThreadPoolExecutor(6) as pool:
        bodies = [{"documents": [good]}, {"documents": [good, {"text": "Hilda Zorn is ill."}]}] * 6
        answers = list(pool.map(server.post, bodies))
        assert [answer.status for answer in answers] == [200, 500] * 6
        assert [answer.json["documents"] for answer in answers[::2]] == [discovered([good], *flags)] * 6
        server.link([good])
        assert mentions_in(state) == 7
        assert server.get("/entities?search=asprin").json["entities"][0]["concept_id"] == "T1"
        assert "KeyError at" in server.log and "code.py:11" in server.log and "UserWarning at" in server.log
        assert "Zorn" not in server.log


def test_a_pipelines_own_stream_runs_as_in_the_command(tmp_path):
    pipeline(("cluster_linker", {"kb": str(TERMS)}), "streaming_coref").to_disk(tmp_path)
    expected = records(clusterlink("link", ROOT / "assets" / "stream.jsonl", "--model", tmp_path).stdout)
    with serving("--model", tmp_path) as server:
        assert [record for report in REPORTS for record in server.link([report])] == expected


def test_receipts_are_bounded_hold_no_text_and_give_back_merges():
    document = about("Hilda Zorn") | {"merged": "stale"}
    record = about("Hilda Zorn") | {"merged": {"NIL:b": "NIL:a"}}
    record["spans"][0] |= {"text": "Hilda Zorn", "cluster": "NIL:a"}
    receipts = Receipts(None)
    for key in range(1_001):
        receipts.keep(str(key), b"body", [record])
    stored, documents = Receipts(receipts.to_state()), [checked_input(1, document)]
    assert [stored.answer(key, b"body", documents) for key in ("0", "1", "1000")] == [None, [record], [record]]
    [other] = stored.answer("1", b"body", [checked_input(1, about("Other Name"))])
    assert "Zorn" not in json.dumps(other)
