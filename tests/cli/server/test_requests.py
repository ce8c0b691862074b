"""One server answers all of these, so each also shows that the ones before it did no harm."""

import gzip
import json
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from helpers import ROOT, clusterlink, records, write_jsonl
from jsonschema import Draft202012Validator
from serving import JSON, answer_of, eventually, serving

SAMPLE = ROOT / "assets" / "sample"
URL_ID = "http://example.org/terms//gout?x=1#a"
GOUT = {
    "concept_id": URL_ID,
    "canonical_name": "zebra gout",
    "types": ["Odd"],
    "alt_ids": ["OLD:1"],
    "parents": ["X/1"],
}
FLAGS = ["--top-k", 2, "--explain", "--ancestors", "--negation", "--nil-threshold", 0.3, "--max-length", 20_000]
MAX_BYTES, MAX_QUEUE = 100_000, 6
SECRET = "Hilda Zorn"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    entities = [
        *records((SAMPLE / "kb.jsonl").read_text()),
        GOUT,
        {"concept_id": "X/1", "canonical_name": "zebra pain"},
    ]
    return write_jsonl(tmp_path_factory.mktemp("served") / "kb.jsonl", entities)


@pytest.fixture(scope="module")
def server(kb):
    with serving("--kb", kb, *FLAGS, "--max-request-size", MAX_BYTES / 1e6, "--max-queue", MAX_QUEUE) as started:
        yield started
        assert started.log.count("\n") == 1, "it logs only its address"


@pytest.fixture(scope="module")
def documents():
    given = records((SAMPLE / "test.jsonl").read_text())
    odd = [
        {
            "id": 2**70,
            "text": "😀 zebra gout\u2028",
            "spans": [{"start": 3, "end": 13, "text": "zebra gout", "own": 1}],
        },
        {"text": "", "meta": {"nested": [None, 1.5]}},
        {"text": "Zebra gout.", "spans": None},
    ]
    return [*given, *({"text": document["text"]} for document in given), *odd]


@pytest.fixture(scope="module")
def expected(kb, documents):
    lines = "".join(json.dumps(document) + "\n" for document in documents)
    return records(clusterlink("link", "-", "--kb", kb, *FLAGS, stdin=lines).stdout)


def test_it_answers_with_the_commands_records(server, documents, expected):
    assert server.get("/health").json == {"status": "ok"}
    assert json.dumps(server.link(documents)) == json.dumps(expected)
    assert server.link(["Zebra gout."]) == expected[-1:] and server.ids("Zebra gout.") == [URL_ID]
    assert server.link([]) == []


def test_clients_at_once_each_get_their_own_records_among_bad_requests(server, documents, expected):
    def client(first):
        for start in range(first, len(documents), 3):
            assert server.post({"documents": [documents[start], {"text": 5}]}).status == 422
            assert server.link(documents[start : start + first + 1]) == expected[start : start + first + 1]

    with ThreadPoolExecutor(MAX_QUEUE) as pool:
        list(pool.map(client, range(MAX_QUEUE)))


def second(document):
    return {"documents": [SECRET, document]}


BAD = {
    "empty": (b"", 400, "invalid JSON at line 1, column 1"),
    "cut short": (b'{"documents": ["Hilda Zorn', 400, "invalid JSON"),
    "not UTF-8": (b'{"documents": ["Hilda Zorn\xe9"]}', 400, "not UTF-8 at byte 27"),
    "gzip": (gzip.compress(b'{"documents": []}'), 400, "do not compress"),
    "far too deep": (b"[" * 50_000, 400, "too deep"),
    "too deep": (
        b'{"documents": ["", {"text": "", "x": %s}]}' % (b"[" * 500 + b"]" * 500),
        422,
        "Document 2: the JSON",
    ),
    "a bare list": ([SECRET], 422, "no list of 'documents'"),
    "a bare document": ({"text": SECRET}, 422, "no list of 'documents'"),
    "a setting": ({"documents": [], "top_k": 3}, 422, "unknown field 'top_k'"),
    "a number": (second(5), 422, "Document 2: 5 is not a document"),
    "no text": (second({"body": SECRET}), 422, "Document 2: the document has no 'text'"),
    "half a character": (second({"text": SECRET, "id": "\ud800"}), 422, "Document 2: a \\u escape holds half"),
    "outside": (second({"text": SECRET, "spans": [{"start": 0, "end": 99}]}), 422, "Document 2: the span 0-99"),
    "a long text": (second("x" * 20_001), 422, "Document 2: the document is over the pipeline's limit of 20,000"),
    "many documents": ({"documents": [""] * 10_001}, 413, "over 10,000 documents"),
    "many bytes": (b" " * 5_000_000, 413, "over 100,000 bytes"),
}


@pytest.mark.parametrize(("body", "status", "detail"), BAD.values(), ids=BAD)
def test_a_bad_request_is_told_its_fault(server, body, status, detail):
    answer = server.post(body)
    assert answer.status == status and detail in answer.detail


def test_the_size_limit_is_exact_and_does_not_wait_for_the_body(server):
    fitting = b'{"documents": []}'.ljust(MAX_BYTES)
    assert [server.post(body).status for body in (fitting, fitting + b" ", iter([fitting]))] == [200, 413, 200]
    unfinished_chunks = b"%x\r\n%s\r\n" % (len(fitting), fitting) * 2
    for header, sent in ({"Content-Length": 10**12}, b""), ({"Transfer-Encoding": "chunked"}, unfinished_chunks):
        (connection := server.connection()).request("POST", "/link", sent, JSON | header)
        assert answer_of(connection).status == 413


def test_a_full_queue_refuses_until_it_has_room(server):
    unfinished = [server.begun({"documents": ["zebra gout"]}) for _ in range(MAX_QUEUE)]
    eventually(lambda: server.metric("queue_requests") == MAX_QUEUE)
    for refused in server.post({"documents": []}), server.get("/entities?search=gout"):
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
    assert server.get("/health").status == 200
    assert unfinished.pop()().status == 200
    assert server.ids("zebra gout") == [URL_ID]
    unfinished.clear()  # these clients hang up
    eventually(lambda: server.metric("queue_requests") == 0)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://example.org"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "example.org", "Origin": "http://example.org"}, 403),
        ({"Host": "127.0.0.1.example.org"}, 403),
        ({"Host": "[::1"}, 403),
        ({"Content-Type": "text/plain; application/json"}, 415),
        ({"Host": "localhost:80", "Origin": "http://localhost:80"}, 200),
        ({"Host": "[::1]:80", "Content-Type": "Application/JSON; charset=utf-8"}, 200),
    ],
    ids=str,
)
def test_other_sites_pages_get_no_access(server, headers, status):
    assert server.post({"documents": []}, headers).status == status
    assert server.get("/entities/X/1", headers).status == (403 if status == 403 else 200)
    asked = server.request("OPTIONS", "/link", None, headers | {"Access-Control-Request-Method": "POST"})
    assert asked.status in (403, 405) and "Access-Control-Allow-Origin" not in asked.headers


@pytest.mark.parametrize("path", ["/", "/docs", "/redoc"])
def test_it_has_no_page_that_could_load_anything(server, path):
    assert (answer := server.get(path)).status == 404 and "/openapi.json" in answer.detail


def test_an_entity_is_looked_up_by_any_id(server):
    entity = server.get(f"/entities/{quote(URL_ID, safe='')}").json
    assert entity.items() >= (GOUT | {"ancestors": ["X/1"]}).items()
    assert server.get(f"/entities/{quote(URL_ID)}").json == server.get("/entities/OLD:1").json == entity
    assert (missing := server.get("/entities/X/2")).status == 404 and "no id 'X/2'" in missing.detail


def test_entities_are_searched_by_a_misspelt_name_a_type_or_an_id(server):
    def found(query):
        return [entity["concept_id"] for entity in server.get(f"/entities?{query}").json["entities"]]

    assert found("search=Zebra+gaut&limit=2") == [URL_ID, "X/1"]
    assert found("search=zebra+pain&limit=1") == ["X/1"]
    assert found("search=zebra+pain&type=Odd&type=Lacking") == [URL_ID]
    assert found("search=OLD:1")[0] == URL_ID and found("search=OLD:1&type=Lacking") == []
    assert found("search=+") == found("search=%00%ED%A0%80") == []
    for query in ("", "search=", f"search={'x' * 1001}", "search=gout&limit=0"):
        assert (answer := server.get(f"/entities?{query}")).status == 422 and "The parameter" in answer.detail


def test_the_schema_is_true(server, documents):
    schema = server.get("/openapi.json").json
    assert set(schema["paths"]) == {"/link", "/entities", "/entities/{id}", "/health", "/metrics"}

    def fits(value, part):
        root = part["content"]["application/json"]["schema"] | {"components": schema["components"]}
        return Draft202012Validator(root).is_valid(value)

    link = schema["paths"]["/link"]["post"]
    assert fits({"documents": [*documents, "text"]}, link["requestBody"])
    assert not any(fits(BAD[name][0], link["requestBody"]) for name in ("a setting", "no text", "many documents"))
    answers = [(link, server.post(body)) for body in [{"documents": documents}, *(body for body, *_ in BAD.values())]]
    for route, paths in {
        "/entities": ["/entities?search=zebra", "/entities"],
        "/entities/{id}": ["/entities/OLD:1", "/entities/none"],
        "/health": ["/health"],
    }.items():
        operation = schema["paths"][route]["get"]
        answers += [(operation, server.get(path, headers)) for path in paths for headers in ({}, {"Origin": "null"})]
    for operation, answer in answers:
        assert fits(answer.json, operation["responses"][str(answer.status)]), answer


def test_the_metrics_count_and_hold_nothing_that_a_client_wrote(server):
    names = [
        "documents_total",
        *(f'mentions_total{{outcome="{outcome}"}}' for outcome in ("linked", "unlinked")),
        'requests_total{route="/link",status="200"}',
        'requests_total{route="/entities/{id:path}",status="404"}',
        'requests_total{route="other",status="404"}',
    ]
    before = list(map(server.metric, names))
    server.link(["zebra gout and zebra pain", {"text": "Zorn", "spans": [{"start": 0, "end": 4}]}, ""])
    for path in ("/entities/Zorn", "/Zorn", "/entities?search=Zorn"):
        server.get(path)
    assert [server.metric(name) - count for name, count in zip(names, before, strict=True)] == [3, 2, 1, 1, 1, 1]
    assert b"Zorn" not in server.get("/metrics").content


def test_what_is_not_http_is_refused(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"{SECRET}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 400")


def test_it_refuses_to_start_with_a_cure(server, kb, tmp_path):
    (empty := tmp_path / "token").write_text("\n")
    for arguments, message in [
        (["--kb", kb, "--host", "0.0.0.0"], "Set CLUSTERLINK_TOKEN"),
        (["--kb", kb, "--token-file", empty], "the token is empty"),
        (["--kb", kb, "--port", server.port], "Give another --port"),
        (["--kb", kb, "--state", tmp_path / "state"], "need --discover"),
        ([], "Give --kb, --model or both"),
    ]:
        result = clusterlink("serve", *arguments)
        assert result.returncode == 2 and message in result.stderr and "Traceback" not in result.stderr


def test_without_the_extra_it_says_what_to_install(kb):
    hide = "sys.modules.update(dict.fromkeys(['fastapi', 'starlette', 'uvicorn', 'prometheus_client']))"
    code = f"import sys; {hide}; from spacy_clusterlink.cli import main; main()"
    result = subprocess.run([sys.executable, "-c", code, "serve", "--kb", kb], capture_output=True, text=True)
    assert result.returncode == 2 and 'pip install ".[serve]"' in result.stderr
