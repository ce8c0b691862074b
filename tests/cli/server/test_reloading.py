"""The server takes up changed files while clients go on asking, and answers what it holds before it stops."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from helpers import ROOT, write_jsonl
from serving import eventually, serving

from spacy_clusterlink import KnowledgeBase, learn_pipeline
from spacy_clusterlink.io.whole_writes import whole_folder

TERMS = ROOT / "assets" / "terms.csv"
FEVER = {"concept_id": "N1", "canonical_name": "Kestrel fever"}


@contextmanager
def constantly_asked(server):
    stop = threading.Event()

    def ask():
        while not stop.wait(0.01):
            assert server.ids("Aspirin helps.") == ["T1"]

    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(ask)
        try:
            yield
        finally:
            stop.set()
        asking.result()


def refuses_connections(server):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", server.port)) != 0


def run_the_manuals_requests(server):
    commands = re.findall(r"^curl .*", (ROOT / "docs" / "serving.md").read_text(encoding="utf-8"), re.MULTILINE)
    health, linked, found = (
        json.loads(subprocess.check_output([*shlex.split(line.replace(":8000", f":{server.port}")), "--noproxy", "*"]))
        for line in commands
    )
    assert health == {"status": "ok"} and linked["documents"][0]["spans"][0]["kb_id"] == "T1"
    assert [entity["concept_id"] for entity in found["entities"]] == ["T2"]


def test_a_changed_index_is_taken_up_a_broken_one_is_not_and_sigterm_drains(tmp_path):
    kb, text = KnowledgeBase.build(TERMS, tmp_path / "index"), "Kestrel fever and a stomach ulcer."
    with serving("--kb", kb.path) as server:
        if shutil.which("curl"):
            run_the_manuals_requests(server)
        with constantly_asked(server):
            kb.add([FEVER])
            kb.remove("T2")
            eventually(lambda: server.ids(text) == ["N1"])
            assert server.get("/entities/N1").status == 200 and server.get("/entities/T2").status == 404

            shutil.rmtree(kb.path)
            eventually(lambda: "there is no such KB file or index folder" in server.log)
            assert server.metric("reload_failed") == 1 and server.ids(text) == ["N1"]

            KnowledgeBase.build(TERMS, tmp_path / "index")
            eventually(lambda: server.ids(text) == ["T2"] and not server.metric("reload_failed"))

        finish = server.begun({"documents": [text]})
        eventually(lambda: server.metric("queue_requests") == 1)
        server.process.terminate()
        eventually(lambda: refuses_connections(server))
        assert finish().json["documents"][0]["spans"][0]["kb_id"] == "T2"
        assert server.process.wait(120) == 0 and "Traceback" not in server.log


def test_a_changed_kb_file_is_taken_up_behind_a_token(tmp_path):
    aspirin = {"concept_id": "T1", "canonical_name": "aspirin"}
    kb = write_jsonl(tmp_path / "kb.jsonl", [aspirin])
    with serving("--kb", kb, CLUSTERLINK_TOKEN="s3cret") as server:
        for wrong in (
            {},
            *({"Authorization": each} for each in ("Bearer s3cre", "Basic s3cret", "Bearer é", "Bearer")),
        ):
            answers = [server.get(path, wrong) for path in ("/entities/T1", "/metrics", "/openapi.json", "/none")]
            for answer in [*answers, server.post({"documents": []}, wrong)]:
                assert (answer.status, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert server.get("/health").status == 200
        server.headers = {"Authorization": "Bearer s3cret", "Host": "linker.example.org"}  # as behind a proxy
        assert server.get("/openapi.json").json["security"] == [{"token": []}]
        assert server.get("/entities/T1", {"Origin": "https://example.org"}).status == 403

        with constantly_asked(server):
            write_jsonl(kb, [aspirin, {"concept_id": "N1"}])
            eventually(lambda: "kb.jsonl, line 2" in server.log)
            write_jsonl(kb, [aspirin, FEVER])
            eventually(lambda: server.ids("Kestrel fever") == ["N1"] and server.metric("kb_entities") == 2)
        assert "s3cret" not in server.log


def test_a_model_that_has_learned_again_is_taken_up(tmp_path):
    def learn(name, id_, **start):
        spans = [{"start": 9, "end": 9 + len(name), "kb_ids": [id_]}]
        nlp = learn_pipeline([{"text": f"She took {name}.", "spans": spans, "partial": True}], **start)
        with whole_folder(tmp_path / "model") as draft:
            nlp.to_disk(draft)

    learn("Zorbix", "T1", kb=TERMS)
    (token := tmp_path / "token").write_text("s3cret\n")
    with serving("--model", tmp_path / "model", "--token-file", token) as server:
        assert server.get("/entities/T1").status == 401
        server.headers = {"Authorization": "Bearer s3cret"}
        assert server.ids("She took Zorbix.") == ["T1"] and server.ids("She took Quellin.") == []
        with constantly_asked(server):
            learn("Quellin", "T2", model=tmp_path / "model")
            eventually(lambda: server.ids("She took Quellin.") == ["T2"])
        assert server.get("/entities?search=asprin").json["entities"][0]["concept_id"] == "T1"
