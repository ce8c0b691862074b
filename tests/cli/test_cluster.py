import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import spacy
from helpers import KB, clusterlink, partition, pipeline, records, write_jsonl
from streams import documents

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.cli import app
from spacy_clusterlink.pipeline import pipeline_linker
from spacy_clusterlink.run import file_run

DOCUMENTS = documents(120)


def cluster(*arguments):
    """In this process, which saves starting spaCy for each run."""
    app(["cluster", *map(str, arguments)], standalone_mode=False)


def read(path):
    return records((gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode())


def ids(results):
    return [span["cluster"] for record in results for span in record["spans"]]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def stored(folder):
    return pipeline(("streaming_coref", {"limit": 3})).get_pipe("streaming_coref").from_disk(folder).to_bytes()


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "in.jsonl", DOCUMENTS)


@pytest.fixture
def one_run(tmp_path):
    def run(*flags):
        cluster("in.jsonl", "-o", "expected.jsonl", *flags)
        return read(tmp_path / "expected.jsonl")

    return run


def test_the_output_keeps_the_input_and_final_applies_the_merges(one_run):
    plain, final = one_run("--algorithm", "greedy"), one_run("--algorithm", "greedy", "--final")
    assert [[span["kb_ids"] for span in r["spans"]] for r in plain] == [
        [span["kb_ids"] for span in r["spans"]] for r in DOCUMENTS
    ]
    merged = {old: new for record in plain for old, new in record.get("merged", {}).items()}
    assert merged and merged.keys() <= set(ids(plain))
    expected = ids(plain)
    while not merged.keys().isdisjoint(expected):
        expected = [merged.get(id_, id_) for id_ in expected]
    assert ids(final) == expected


def test_the_command_agrees_with_the_component(one_run):
    nlp = pipeline(("streaming_coref", {"limit": 20}))
    expected = []
    for record in DOCUMENTS:
        doc = nlp.make_doc(record["text"])
        doc.ents = [doc.char_span(span["start"], span["end"], "NAME") for span in record["spans"]]
        expected += [ent._.cluster for ent in nlp(doc).ents]
    assert partition(ids(one_run("--limit", 20))) == partition(expected)


def test_clustering_its_own_output_starts_afresh(tmp_path, one_run):
    cluster("in.jsonl", "-o", "loose.jsonl", "--stream-threshold", 0)
    cluster("loose.jsonl", "-o", "again.jsonl")
    assert read(tmp_path / "again.jsonl") == one_run()


@pytest.mark.slow
def test_it_follows_link_in_a_pipe():
    text = "Duchenne muscular dystrophy and zorblax"
    line = json.dumps({"text": text, "spans": [{"start": 0, "end": 27}, {"start": 32, "end": 39}]}) + "\n"
    linked = clusterlink("link", "-", "--kb", KB, stdin=line + line.replace("and", "AND")).stdout
    first, second = records(clusterlink("cluster", "-", stdin=linked).stdout)
    assert first["spans"][0] == records(linked)[0]["spans"][0]
    assert first["spans"][1]["cluster"] == second["spans"][1]["cluster"] != records(linked)[0]["spans"][1]["cluster"]


def test_a_model_finds_mentions_and_supplies_settings_and_its_stream(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline_linker, "_WARM_UP", 0)
    nlp = pipeline("entity_ruler", ("streaming_coref", {"regain_ids": False}))
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "TREE", "pattern": name} for name in ("oak", "oaks", "elm")])
    oak = nlp("An elm and an oak.").ents[1]._.cluster
    nlp.to_disk("model")
    (tmp_path / "notes.txt").write_text("Two oaks.\nNothing.\nAn elm.\n" * 20)
    cluster("notes.txt", "--lines", "--model", "model", "-o", "out.jsonl", "--state", "state")
    found = ids(read(tmp_path / "out.jsonl"))
    assert (found[0], partition(found)) == (oak, [0, 1] * 20)
    assert spacy.load("model").get_pipe("streaming_coref").from_disk("state").held == 42


@pytest.mark.slow
def test_link_runs_a_models_stream_in_order_behind_its_workers(tmp_path, one_run):
    pipeline(("cluster_linker", {"kb": KB, "independent": True}), "streaming_coref").to_disk("model")
    assert ids(records(clusterlink("link", "in.jsonl", "--model", "model", "--n-process", 2).stdout)) == ids(one_run())


def test_code_registers_an_encoder(tmp_path, one_run):
    code = "import spacy\nspacy.registry.misc.register('cli.size', func=lambda: lambda s: [{len(x): 1} for x in s])\n"
    (tmp_path / "mine.py").write_text(code)
    results = one_run("--code", "mine.py", "--encoder", "cli.size")
    assert partition(ids(results)) == partition(len(s["text"].split()) for r in results for s in r["spans"])


@pytest.mark.slow
def test_tuning_finds_a_better_threshold_and_evaluate_agrees(tmp_path, capsys):
    short = [
        {"text": f"{name} {extra}", "spans": [{"start": 0, "end": len(name) + 1 + len(extra), "kb_ids": [name]}]}
        for name in ("gzbk wrtp", "mlvn dfkh", "pxqs tnbv")
        for extra in (name[::-1][:4], name[::-1][5:])
    ]
    write_jsonl(tmp_path / "dev.jsonl", short)

    def conll(*flags):
        cluster("dev.jsonl", "-o", "out.jsonl", "--final", *flags)
        capsys.readouterr()
        app(["evaluate", "dev.jsonl", "out.jsonl", "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)["coreference"]["conll"]

    assert conll() < 50
    assert conll("--tune", "dev.jsonl") == conll("--tune", "dev.jsonl", "--tune-for", "count") == 100
    table = clusterlink("evaluate", "dev.jsonl", "out.jsonl").stdout
    assert "Oracle within-doc" in table and "Accuracy" not in table


@pytest.mark.parametrize(
    "flags", [[], ["--algorithm", "grinch"], ["--encoder", "features", "--train", "in.jsonl", "--tune", "in.jsonl"]]
)
def test_other_input_continues_the_stream_with_its_settings(tmp_path, one_run, flags):
    write_jsonl(tmp_path / "a.jsonl", DOCUMENTS[:50])
    write_jsonl(tmp_path / "b.jsonl", DOCUMENTS[50:])
    cluster("a.jsonl", "-o", "a.out", "--state", "state", "--limit", 20, *flags)
    cluster("b.jsonl", "-o", "b.out", "--state", "state")
    before = contents(tmp_path / "state"), (tmp_path / "a.out").stat().st_mtime_ns
    cluster("a.jsonl", "-o", "a.out", "--state", "state", "--limit", 20, *flags)
    assert (contents(tmp_path / "state"), (tmp_path / "a.out").stat().st_mtime_ns) == before
    assert read(tmp_path / "a.out") + read(tmp_path / "b.out") == one_run("--limit", 20, *flags)


@pytest.mark.parametrize("output", ["out.jsonl", "out.jsonl.gz"])
def test_input_that_has_grown_and_a_late_final_extend_the_output(tmp_path, one_run, output):
    for count in (50, 120):
        write_jsonl(tmp_path / "log.jsonl", DOCUMENTS[:count])
        cluster("log.jsonl", "-o", output, "--state", "state", "--limit", 20)
    assert read(tmp_path / output) == one_run("--limit", 20)
    cluster("log.jsonl", "-o", output, "--state", "state", "--final")
    assert read(tmp_path / output) == one_run("--limit", 20, "--final")


def interrupted_run(tmp_path, *flags):
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(each) + "\n" for each in DOCUMENTS[:70]) + "{oops\n")
    with pytest.raises(ClusterlinkError, match="line 71"):
        cluster("log.jsonl", "-o", "out.jsonl", "--state", "state", *flags)
    assert not (tmp_path / "out.jsonl").exists()
    write_jsonl(tmp_path / "log.jsonl", DOCUMENTS)


def test_a_run_goes_on_from_a_bad_line_once_that_is_mended(tmp_path, one_run):
    code = (
        "import spacy\ndef rows(spans):\n    open('calls', 'a').write('x')\n    return [{s.text: 1} for s in spans]\n"
    )
    (tmp_path / "mine.py").write_text(code + "spacy.registry.misc.register('cli.counted', func=lambda: rows)\n")
    flags = ("--code", "mine.py", "--encoder", "cli.counted")
    interrupted_run(tmp_path, *flags)
    cluster("log.jsonl", "-o", "out.jsonl", "--state", "state", *flags)
    assert len((tmp_path / "calls").read_text()) == sum(bool(each["spans"]) for each in DOCUMENTS)
    assert read(tmp_path / "out.jsonl") == one_run(*flags)


@pytest.mark.slow
def test_other_input_undoes_an_unfinished_run(tmp_path):
    interrupted_run(tmp_path)
    before = contents(tmp_path / "state")
    assert clusterlink("cluster", "-", "--state", "state", stdin='{"bad').returncode == 2
    assert contents(tmp_path / "state") == before
    write_jsonl(tmp_path / "other.jsonl", DOCUMENTS[::-1])
    result = clusterlink("cluster", "other.jsonl", "-o", "other.out", "--state", "state")
    assert "unfinished run is undone" in result.stderr
    cluster("other.jsonl", "-o", "alone.out")
    assert read(tmp_path / "other.out") == read(tmp_path / "alone.out")


@pytest.mark.parametrize("flags", [[], ["--final"]])
@pytest.mark.slow
def test_a_kill_between_any_two_changes_on_disk_loses_and_repeats_nothing(tmp_path, monkeypatch, flags):
    """A copy of the folder, taken just before each change, is what a kill there would leave."""
    work = tmp_path / "work"
    work.mkdir()
    write_jsonl(work / "in.jsonl", DOCUMENTS[:4])
    arguments = ["in.jsonl", "-o", "out.jsonl", "--state", "state", "--limit", 3, "--checkpoint", 0, *flags]
    monkeypatch.chdir(work)
    cluster(*arguments)
    write_jsonl(work / "in.jsonl", DOCUMENTS[:8])
    copies = []

    def after_a_copy(change):
        def changed(*args, **kwargs):
            copies.append(shutil.copytree(work, tmp_path / f"copy{len(copies)}"))
            return change(*args, **kwargs)

        return changed

    with monkeypatch.context() as patch:
        for name in ("fsync", "replace", "unlink"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        cluster(*arguments)
    assert len(copies) > 20
    for copy in copies:
        monkeypatch.chdir(copy)
        cluster(*arguments)
        assert (copy / "out.jsonl").read_bytes() == (work / "out.jsonl").read_bytes()
        assert contents(copy / "state").keys() == {"lock", "stream.state"}
        assert stored(copy / "state") == stored(work / "state")
        assert sorted(file.name for file in copy.iterdir()) == ["in.jsonl", "out.jsonl", "state"]


def started(*arguments, **options):
    return subprocess.Popen([sys.executable, "-m", "spacy_clusterlink", "cluster", *map(str, arguments)], **options)


@pytest.mark.slow
def test_real_kills_and_a_second_writer(tmp_path):
    write_jsonl(tmp_path / "long.jsonl", documents(1500))
    arguments = ["long.jsonl", "-o", "out.jsonl", "--state", "state", "--limit", 50, "--final"]
    spool = tmp_path / "state" / "output.part"
    for number, size in ((signal.SIGKILL, 5_000), (signal.SIGTERM, 15_000), (signal.SIGKILL, 30_000)):
        with started(*arguments, "--checkpoint", 0) as process:
            while not (spool.exists() and spool.stat().st_size > size):
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(signal.SIGSTOP)
            try:
                with pytest.raises(ClusterlinkError, match="another process"):
                    cluster(*arguments)
            finally:
                process.send_signal(number)
                process.send_signal(signal.SIGCONT)
    cluster(*arguments)
    cluster("long.jsonl", "-o", "expected.jsonl", "--limit", 50, "--final")
    assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "expected.jsonl").read_bytes()


@pytest.mark.slow
def test_a_pipe_answers_each_document_at_once_and_saves_when_stopped(one_run):
    lines = [json.dumps(each) + "\n" for each in DOCUMENTS]
    results = []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with started("-", "--state", "state", "--limit", 20, "--checkpoint", 1000, **pipes) as process:
        for line in lines[:50]:
            process.stdin.write(line)
            process.stdin.flush()
            results.append(json.loads(process.stdout.readline()))
        process.terminate()
        assert process.wait() == 143
    results += records(clusterlink("cluster", "-", "--state", "state", stdin="".join(lines[50:])).stdout)
    assert results == one_run("--limit", 20)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("stream.state", lambda content: content[:-9], "damaged"),
        ("stream.state", None, "missing"),
        ("checkpoint.state", lambda content: b"", "damaged"),
        ("output.part", lambda content: content.replace(b"saw", b"was", 1), "missing or damaged"),
        ("output.part", None, "missing or damaged"),
    ],
)
def test_a_damaged_state_is_refused_and_left_untouched(tmp_path, file, change, message):
    cluster(write_jsonl(tmp_path / "first.jsonl", DOCUMENTS[-5:]), "-o", "first.out", "--state", "state")
    interrupted_run(tmp_path)
    path = tmp_path / "state" / file
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    before = contents(tmp_path / "state")
    with pytest.raises(ClusterlinkError, match=f"{file}: .*{message}"):
        cluster("log.jsonl", "-o", "out.jsonl", "--state", "state")
    assert contents(tmp_path / "state") == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--limit", "none"], "limit 100000, not null"),
        (["--algorithm", "grinch"], 'algorithm "greedy", not "grinch"'),
        (["--encoder", "names"], 'encoder "features", not "names"'),
        (["--policy", "window"], 'not "window"'),
        (["--stream-threshold", 0.5], "threshold 0.99, not 0.5"),
        (["--ignore-labels"], "ignore_labels false, not true"),
        (["--tune", "in.jsonl"], "threshold 0.99, not"),
        (["--train", "in.jsonl"], "not fitted to this text"),
    ],
)
def test_other_settings_are_refused_and_leave_the_state_untouched(tmp_path, flags, message):
    arguments = ["in.jsonl", "-o", "out.jsonl", "--state", "state"]
    cluster(*arguments, "--encoder", "features", "--stream-threshold", 0.99)
    before = contents(tmp_path / "state")
    with pytest.raises(ClusterlinkError, match=message):
        cluster(*arguments, *flags)
    assert contents(tmp_path / "state") == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["notes.txt"], "notes.txt, line 1: the documents have no 'spans'. Give --model"),
        (["in.jsonl", "--limit", 0], "'none' for no limit"),
        (["in.jsonl", "--tune", "in.jsonl", "--stream-threshold", 0.5], "contradict"),
        (["in.jsonl", "--tune", "notes.txt"], "notes.txt: no two unlinked spans share a gold id"),
        (["in.jsonl", "--state", "notes.txt"], "this is a file"),
        (["in.jsonl", "--code", "notes.txt"], "notes.txt"),
        (["in.jsonl", "-o", "in.jsonl"], "would replace an input"),
        (["in.jsonl", "--state", "state", "-o", "state/output.part"], "needs this name"),
        (["-", "--tune", "-"], "only once"),
    ],
)
def test_bad_arguments(tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("Just some text.")
    with pytest.raises(ClusterlinkError, match=message):
        cluster(*arguments)


@pytest.mark.slow
def test_a_document_without_spans_among_others_passes_with_a_warning():
    lines = [{"text": "None here."}, {"text": "oak", "spans": [{"start": 0, "end": 3}]}]
    result = clusterlink("cluster", "-", stdin="".join(json.dumps(line) + "\n" for line in lines))
    assert [len(record["spans"]) for record in records(result.stdout)] == [0, 1]
    assert "line 1: this document has no 'spans'" in result.stderr


def test_a_moved_output_gets_only_the_new_documents(tmp_path, one_run):
    for count in (50, 120):
        write_jsonl(tmp_path / "log.jsonl", DOCUMENTS[:count])
        cluster("log.jsonl", "-o", "out.jsonl", "--state", "state", "--limit", 20)
        (tmp_path / "out.jsonl").rename(f"{count}.jsonl")
    assert read(tmp_path / "50.jsonl") + read(tmp_path / "120.jsonl") == one_run("--limit", 20)


def test_only_the_last_runs_are_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr(file_run, "_REMEMBERED_RUNS", 2)
    for number in range(4):
        cluster(write_jsonl(tmp_path / "log.jsonl", DOCUMENTS[number : number + 9]), "-o", number, "--state", "state")
    assert len(pipeline("streaming_coref").get_pipe("streaming_coref").from_disk("state").stream.runs) == 2


def test_the_state_supplies_what_a_model_leaves_at_its_default(tmp_path):
    pipeline("streaming_coref").to_disk("plain")
    pipeline(("streaming_coref", {"limit": 7})).to_disk("small")
    cluster("in.jsonl", "-o", "a.out", "--model", "plain", "--state", "state", "--limit", 20)
    cluster("in.jsonl", "-o", "a.out", "--model", "plain", "--state", "state")
    with pytest.raises(ClusterlinkError, match="limit 20, not 7"):
        cluster("in.jsonl", "-o", "b.out", "--model", "small", "--state", "state")


@pytest.mark.parametrize("output", ["out.jsonl", "out.jsonl.gz"])
@pytest.mark.slow
def test_an_idle_pipe_is_saved_and_its_output_goes_on_after_a_kill(tmp_path, one_run, output):
    lines = [json.dumps(each) + "\n" for each in DOCUMENTS]
    arguments = ["-", "-o", output, "--state", "state", "--checkpoint", 0.3]
    pipe = pipeline("streaming_coref").get_pipe("streaming_coref")
    with started(*arguments, stdin=subprocess.PIPE, text=True) as process:
        try:
            process.stdin.write("".join(lines[:50]))
            process.stdin.flush()
            for _ in range(1200):
                time.sleep(0.05)
                if (tmp_path / "state" / "stream.state").exists() and pipe.from_disk("state").held == len(
                    [span for each in DOCUMENTS[:50] for span in each["spans"]]
                ):
                    break
        finally:
            process.kill()
    assert clusterlink("cluster", *arguments, stdin="".join(lines[50:])).returncode == 0
    assert read(tmp_path / output) == one_run()


def test_ctrl_c_waits_for_the_document_in_hand(tmp_path):
    def rows(spans):
        if spans[0].text == "elm":
            signal.raise_signal(signal.SIGINT)
        return [{span.text: 1} for span in spans]

    spacy.registry.misc.register("cli.interrupting", func=lambda: rows)
    write_jsonl(tmp_path / "in.jsonl", [{"text": t, "spans": [{"start": 0, "end": 3}]} for t in ("oak", "elm", "ash")])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        cluster("in.jsonl", "--encoder", "cli.interrupting", "--state", "state")
    finally:
        signal.signal(signal.SIGINT, previous)
    nlp = pipeline(("streaming_coref", {"encoder": "cli.interrupting"}))
    assert nlp.get_pipe("streaming_coref").from_disk("state").held == 2
