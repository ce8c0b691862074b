"""A run with a state loses no finished result, and succeeds only with a current output."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from random import Random

import pytest
from helpers import KB, ROOT, SAMPLES, files_limited_to, pipeline, records, write_jsonl
from streams import documents

from spacy_clusterlink import ClusterlinkError, cli

DOCUMENTS = documents(40)
LOG, OUT = Path("log.jsonl"), Path("out.jsonl")
STATE = ("--state", "state")
LINK = ("link", LOG, "--discover", *STATE, "-o", OUT)


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


@pytest.fixture
def piped(monkeypatch):
    def pipe(items, *arguments):
        lines = "".join(json.dumps(item) + "\n" for item in items)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
        run("cluster", "-", *STATE, *arguments)

    return pipe


def run(*arguments):
    cli.app(list(map(str, arguments)), standalone_mode=False)


def cluster_log(items, *flags):
    run("cluster", write_jsonl(LOG, items), *STATE, "-o", OUT, *flags)


def read(path):
    return records((gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode())


def ids(path=OUT):
    return [record["id"] for record in read(path)]


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.suffix != ".pyc"}


@contextmanager
def refused(message):
    before = contents()
    with pytest.raises(ClusterlinkError, match=message):
        yield
    assert contents() == before


def note(id_):
    return {"id": id_, "text": "aspirin zorblat", "spans": [{"start": 0, "end": 7}, {"start": 8, "end": 15}]}


def write_notes(count):
    write_jsonl(LOG, map(note, range(count)))


def index(id_, name="aspirin", *flags):
    Path("kb.csv").write_text(f"id,name,type\n{id_},{name},Chemical\n")
    run("index", "kb.csv", "--output", "index", *flags)


def interrupt(*command):
    """Leaves a checkpoint after all of the input."""
    good = LOG.read_bytes()
    LOG.write_bytes(good + b"{oops\n")
    with pytest.raises(ClusterlinkError, match=r"log\.jsonl, line"):
        run(*command)
    LOG.write_bytes(good)


def snapshots_of(command, folder):
    """Runs the command. A copy of the working folder, taken just before a change, is what a kill there would leave."""
    copies = []

    def after_a_copy(change):
        def changed(*args, **kwargs):
            copies.append(shutil.copytree(".", folder / str(len(copies))))
            return change(*args, **kwargs)

        return changed

    with pytest.MonkeyPatch.context() as patch:
        for name in ("fsync", "replace", "unlink"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        command()
    return copies


@pytest.mark.parametrize("flags", [[], ["--final"]])
@pytest.mark.parametrize("other", [DOCUMENTS[20:], DOCUMENTS[:10], [], DOCUMENTS[:5] + DOCUMENTS[6:]])
def test_other_input_does_not_replace_an_output(other, flags):
    cluster_log(DOCUMENTS[:20], *flags)
    write_jsonl(Path("other.jsonl"), other)
    with refused("holds the results of other input"):
        run("cluster", "other.jsonl", *STATE, "-o", OUT, *flags)


def test_a_second_day_is_added_by_giving_both_days():
    days = [write_jsonl(Path("day1.jsonl"), DOCUMENTS[:20]), write_jsonl(Path("day2.jsonl"), DOCUMENTS[20:])]
    run("cluster", days[0], *STATE, "-o", OUT)
    run("cluster", *days, *STATE, "-o", OUT)
    run("cluster", *days, "-o", "expected.jsonl")
    assert OUT.read_bytes() == Path("expected.jsonl").read_bytes()


@pytest.mark.parametrize("count", [20, 40])
@pytest.mark.parametrize(
    "edit", [lambda text: text + b"\n", lambda text: text[:-99], lambda text: text.replace(b"saw", b"was", 1)]
)
def test_an_edited_output_is_kept_until_it_is_restored(edit, count):
    cluster_log(DOCUMENTS[:20])
    written = OUT.read_bytes()
    OUT.write_bytes(edit(written))
    write_jsonl(LOG, DOCUMENTS[:count])
    with refused("has changed since the stream wrote it"):
        cluster_log(DOCUMENTS[:count])
    OUT.write_bytes(written)
    cluster_log(DOCUMENTS[:count])
    assert ids() == list(range(count))


def test_an_older_copy_of_the_output_is_not_added_to():
    cluster_log(DOCUMENTS[:10])
    older = OUT.read_bytes()
    cluster_log(DOCUMENTS[:20])
    OUT.write_bytes(older)
    with pytest.raises(ClusterlinkError, match="has changed since"):
        cluster_log(DOCUMENTS)


@pytest.mark.parametrize("remove", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_finished_input_whose_output_is_gone_is_refused(remove):
    cluster_log(DOCUMENTS)
    remove(OUT)
    with refused("its output has been moved or emptied"):
        cluster_log(DOCUMENTS)


def test_a_renamed_output_goes_on_under_its_new_name():
    cluster_log(DOCUMENTS[:20])
    renamed = OUT.rename("renamed.jsonl")
    run("cluster", write_jsonl(LOG, DOCUMENTS), *STATE, "-o", renamed)
    assert ids(renamed) == list(range(40))


def test_a_pipes_output_is_not_replaced_by_a_run_on_files(piped):
    piped(DOCUMENTS[:20], "-o", OUT)
    write_jsonl(LOG, DOCUMENTS[20:])
    with refused("no record of it"):
        cluster_log(DOCUMENTS[20:])


def test_an_output_that_is_edited_during_the_run_is_kept():
    Path("edits.py").write_text(
        "import os, spacy\n"
        "def rows(spans):\n"
        "    if os.path.exists('out.jsonl'):\n"
        "        with open('out.jsonl', 'a') as file: file.write('mine')\n"
        "    return [{span.text: 1} for span in spans]\n"
        "spacy.registry.misc.register('resuming.edits', func=lambda: rows)\n"
    )
    flags = ("--code", "edits.py", "--encoder", "resuming.edits")
    cluster_log(DOCUMENTS[:20], *flags)
    with pytest.raises(ClusterlinkError, match="changed during the run"):
        cluster_log(DOCUMENTS, *flags)
    assert OUT.rename("edited").read_text().endswith("mine")
    cluster_log(DOCUMENTS, *flags)
    assert ids() == list(range(40))


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 3])
def test_results_are_stale_after_a_change_to_what_made_them(count):
    pipeline("sentencizer").to_disk("model")
    pipeline("entity_ruler").to_disk("other-model")
    Path("code.py").write_text("x = 1\n")
    Path("other.csv").write_text("id,name\nB,aspirin\n")
    index("A")
    write_notes(2)
    command = (*LINK, "--kb", "index", "--model", "model")
    run(*command)
    write_notes(count)
    for subject, flags in {
        "the KB": ["--kb", "other.csv"],
        "--model": ["--model", "other-model"],
        "--code": ["--code", "code.py"],
        "--nil-threshold": ["--precision", 0.9],
        "--independent": ["--independent"],
        "--types": ["--types", "DRUG=Chemical"],
        "--top-k": ["--top-k", 1],
        "--explain": ["--explain"],
    }.items():
        with refused(f"(: |but ){subject} changed"):
            run(*command, *flags)
    Path("model").rename("moved-model")
    run(*LINK, "--kb", "kb.csv", "--model", "moved-model")  # the same content in other places
    assert ids() == list(range(count))


def test_a_state_inside_the_model_is_no_change_to_the_model():
    pipeline("sentencizer").to_disk("model")
    for count in (20, 40):
        cluster_log(DOCUMENTS[:count], "--model", "model", "--state", "model/state")
    assert ids() == list(range(40))


@pytest.mark.slow
def test_the_stream_goes_on_with_new_input_after_the_kb_has_grown():
    index("A")
    write_notes(1)
    run(*LINK, "--kb", "index")
    index("Z", "zorblat", "--add")
    with refused("the KB changed"):
        run(*LINK, "--kb", "index")
    write_notes(2)
    run(*LINK, "--kb", "index")
    day2 = write_jsonl(Path("day2.jsonl"), [note(2)])
    run("link", day2, "--discover", *STATE, "--kb", "index", "-o", "day2.out")
    links = [[span["kb_id"] for span in record["spans"]] for record in read(OUT) + read(Path("day2.out"))]
    assert links == [["A", None], ["A", "Z"], ["A", "Z"]]


def test_an_unfinished_run_starts_again_with_another_kb():
    index("A")
    write_notes(3)
    interrupt(*LINK, "--kb", "index")
    index("B")
    run(*LINK, "--kb", "index")
    assert [record["spans"][0]["kb_id"] for record in read(OUT)] == ["B"] * 3


def test_an_output_that_is_put_back_during_a_pause_is_kept():
    cluster_log(DOCUMENTS[:20])
    moved = OUT.rename("moved")
    interrupt("cluster", write_jsonl(LOG, DOCUMENTS), *STATE, "-o", OUT)
    moved.rename(OUT)
    cluster_log(DOCUMENTS)
    assert ids() == list(range(40))


def test_runs_are_remembered_though_an_empty_stream_takes_new_settings():
    linked = [{"id": 0, "text": "oak", "spans": [{"start": 0, "end": 3, "kb_id": "Q1"}]}]
    cluster_log(linked)
    run("cluster", write_jsonl(Path("day2.jsonl"), DOCUMENTS), *STATE, "-o", "day2.out", "--limit", 5)
    cluster_log([*linked, DOCUMENTS[1]])
    assert ids() == [0, 1]


@pytest.mark.parametrize("flags", [[], ["--final"]])
@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz"])
@pytest.mark.parametrize("first", [DOCUMENTS[:20], [{"id": 0, "text": "No mention.", "spans": []}]])
def test_a_pipe_adds_to_the_output_of_a_stream_that_has_begun(piped, first, name, flags):
    Path(name).write_text("From before the stream.\n")
    piped(first, "-o", name, *flags)
    piped(DOCUMENTS[20:], "-o", name, *flags)
    assert ids(Path(name)) == [document["id"] for document in first + DOCUMENTS[20:]]


def test_a_pipe_that_is_killed_before_its_first_checkpoint_keeps_its_output(piped, tmp_path, monkeypatch):
    copies = snapshots_of(lambda: piped(DOCUMENTS[:3], "-o", OUT, "--checkpoint", 1000), tmp_path)
    monkeypatch.chdir(next(copy for copy in copies if (copy / OUT).exists() and ids(copy / OUT)))
    piped(DOCUMENTS[3:5], "-o", OUT)
    assert ids() == list(range(5))


@pytest.mark.parametrize("flags", [[], ["--final"]])
def test_an_output_that_was_cut_short_does_not_spoil_a_pipes_results(piped, flags):
    packed = Path("out.jsonl.gz")
    for path in (OUT, packed):
        piped(DOCUMENTS[:3], "-o", path)
        path.write_bytes(path.read_bytes()[:-9])
    piped(DOCUMENTS[3:5], "-o", OUT, *flags)
    assert [json.loads(line)["id"] for line in OUT.read_text().splitlines()[3:]] == [3, 4]
    with refused("cut short"):
        piped(DOCUMENTS[3:5], "-o", packed, *flags)


@pytest.mark.parametrize(
    "command",
    [
        ["cluster", "-", *STATE, "-o", "in/a.jsonl"],
        ["cluster", "-", *STATE, "-o", "in/a.jsonl", "--final"],
        ["link", "-", "--kb", KB, "--discover", *STATE, "-o", "in/a.jsonl"],
        ["convert", "-", "-o", "in/a.jsonl"],
        ["cluster", "-", *STATE],
        ["cluster", "in/a.jsonl", "-o", "-"],
        ["link", "in", "--kb", KB],
    ],
)
def test_an_input_is_not_written_to_through_the_shell(command, monkeypatch):
    Path("in").mkdir()
    path = write_jsonl(Path("in/a.jsonl"), DOCUMENTS[:2])
    with path.open() as reading, path.open("a") as appending, monkeypatch.context() as patch:
        patch.setattr(sys, "stdin", reading)
        patch.setattr(sys, "stdout", appending)
        with refused("would replace an input|goes to this input"):
            run(*command)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--final"]])
def test_other_input_after_any_kill_finds_output_and_stream_in_step(tmp_path, monkeypatch, flags):
    """Either both have the killed run or neither has, and no draft of it remains."""
    write_jsonl(Path("other.jsonl"), [note("other")])
    copies = snapshots_of(lambda: cluster_log([note(0), note(1)], "--checkpoint", 0, *flags), tmp_path)
    assert {(copy / OUT).exists() for copy in copies} == {False, True}
    pipe = pipeline("streaming_coref").get_pipe("streaming_coref")
    for copy in copies:
        monkeypatch.chdir(copy)
        run("cluster", "other.jsonl", *STATE, "-o", "other.out")
        assert pipe.from_disk("state").held == (6 if OUT.exists() else 2)
        left = {path.as_posix() for path in contents()} - {"out.jsonl"}
        assert left == {"log.jsonl", "other.jsonl", "other.out", "state/lock", "state/stream.state"}


@pytest.mark.parametrize("sample", ["runs-v1.zip", "runs-v1-provenance.zip"])
def test_a_stored_state_goes_on_with_its_finished_and_its_unfinished_run(sample, caplog, monkeypatch):
    """Each has finished 4 of the log's 12 documents, and was stopped after 8."""
    monkeypatch.setattr("spacy_clusterlink.run.file_run.logger.handlers", [caplog.handler])
    shutil.unpack_archive(SAMPLES / sample)
    finished, spooled, whole = OUT.read_bytes(), Path("state/output.part").read_bytes(), read(LOG)
    write_jsonl(LOG, whole[:4])
    run(*LINK, "--kb", KB)
    assert OUT.read_bytes() == finished
    write_jsonl(LOG, whole)
    run(*LINK, "--kb", KB)
    assert OUT.read_bytes().startswith(spooled) and ids() == list(range(12))
    assert "nothing to do" in caplog.text and "undone" not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], [*STATE]])
def test_a_full_temporary_folder_is_named(tmp_path, flags):
    pytest.importorskip("resource")
    command = [sys.executable, "-B", "-m", "spacy_clusterlink", "cluster", write_jsonl(LOG, DOCUMENTS), "--final"]
    with files_limited_to(1000):
        result = subprocess.run([*command, *flags], capture_output=True, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert result.returncode == 2
    assert result.stderr.decode() == f"Error: {tmp_path}: File too large. Set TMPDIR to a folder with room.\n"


class Scenario:
    """A user who does things in any order. Each result shows the KB and the flags that made it."""

    def __init__(self, seed, folder):
        self.random, self.folder = Random(seed), folder
        self.log, self.serial, self.kb, self.top_k = [0], 0, "K0", 0
        self.taken = set()  # the documents whose results the user has moved, deleted or cut
        self.has_grown = False  # the KB, since the output was last written
        self.outcomes = Counter()
        index(self.kb)

    def number(self):
        self.serial += 1
        return self.serial

    def add_document(self):
        self.log.append(self.number())

    def other_input(self):
        self.log = [self.number()]

    def replace_kb(self):
        self.kb = f"K{self.number()}"
        index(self.kb)

    def grow_kb(self):
        index(f"N{self.number()}", "quexomab", "--add")
        self.has_grown = True

    def change_flag(self):
        self.top_k = 1 - self.top_k

    def move_output(self):
        if OUT.exists():
            OUT.rename(self.folder / f"moved{self.number()}")
            self.taken |= self.written

    def edit_output(self):
        if OUT.exists():
            content = OUT.read_bytes()
            OUT.write_bytes(self.random.choice([content + b"\n", content[: len(content) // 2], b""]))
            self.taken |= self.written

    def attempt(self, is_killed):
        write_jsonl(LOG, map(note, self.log))
        flags = ["--kb", "index", "--top-k", self.top_k, "--checkpoint", 0, *["--final"] * self.random.randrange(2)]
        before = OUT.read_bytes() if OUT.exists() else b""
        try:
            copies = snapshots_of(lambda: run(*LINK, *flags), self.folder / f"copies{self.number()}")
        except ClusterlinkError:
            assert (OUT.read_bytes() if OUT.exists() else b"") == before
            self.outcomes["refused"] += 1
            return
        self.check_is_current(before)
        if is_killed:
            OUT.unlink()
            shutil.rmtree("state")
            shutil.copytree(self.random.choice(copies), ".", dirs_exist_ok=True)
        after = OUT.read_bytes() if OUT.exists() else b""
        assert after.startswith(before)  # these clusters never merge, so even --final changes no line
        if after != before:
            self.written, self.has_grown = set(ids()), False
        self.outcomes["killed" if is_killed else "added" if after != before else "nothing"] += 1

    def check_is_current(self, before):
        results = read(OUT)
        start = len(self.log) - len(results)
        assert results and ids() == self.log[start:] and self.taken.issuperset(self.log[:start])
        made_by = {(record["spans"][0]["kb_id"], "candidates" in record["spans"][0]) for record in results}
        assert made_by == {(self.kb, bool(self.top_k))}
        assert OUT.read_bytes().startswith(before) and not (self.has_grown and OUT.read_bytes() == before)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_no_mix_of_reruns_kills_edits_and_changes_loses_a_result_or_passes_a_stale_one(seed, tmp_path):
    user = Scenario(seed, tmp_path)
    user.attempt(is_killed=False)
    changes = [user.other_input, user.replace_kb, user.grow_kb, user.change_flag, user.edit_output]
    steps = [*changes, *[user.move_output] * 4, *[user.add_document] * 7, *[lambda: None] * 4]
    for _ in range(35):
        user.random.choice(steps)()
        user.attempt(is_killed=user.random.random() < 0.4)
    assert user.outcomes.keys() == {"added", "nothing", "refused", "killed"}
    user.move_output()
    user.add_document()
    user.attempt(is_killed=False)
    assert ids()[-1] == user.log[-1]


def test_final_is_refused_once_another_output_has_merged_an_id():
    items, greedy = documents(150), ("--algorithm", "greedy")  # the default keeps these names apart
    run("cluster", write_jsonl(Path("all.jsonl"), items), *greedy, "-o", "whole.jsonl")
    merging = next(number for number, record in enumerate(read(Path("whole.jsonl"))) if "merged" in record)
    cluster_log(items[:merging], *greedy)
    run("cluster", write_jsonl(Path("next.jsonl"), [items[merging]]), *STATE, "-o", "other.jsonl")
    with refused("a run to another output merged"):
        cluster_log(items[:merging], "--final")


def test_the_draft_of_a_killed_run_on_a_pipe_is_removed(piped, tmp_path):
    copies = snapshots_of(lambda: piped([note(0)], "-o", OUT, "--final"), tmp_path / "kills")
    os.chdir(next(copy for copy in copies if list(copy.glob(".*.draft"))))
    piped([note(1)], "-o", OUT)
    assert ids() == [1] and not list(Path().glob(".*.draft"))


def test_gz_in_capitals_is_compressed(piped):
    piped([note(0)], "-o", "o.jsonl.GZ", "--final")
    piped([note(1)], "-o", "o.jsonl.GZ")
    assert len(records(gzip.decompress(Path("o.jsonl.GZ").read_bytes()).decode())) == 2
