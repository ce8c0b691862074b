import pytest
from helpers import clusterlink, marked, pipeline, records, write_jsonl

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.streaming.storage import locked

CODE = """
import spacy
spacy.registry.misc("by_word")(lambda: lambda spans: [dict.fromkeys(span.text.split(), 1) for span in spans])
"""


def record(name):
    return {"text": f"{name} again.", "spans": [{"start": 0, "end": len(name)}]}


def run(*arguments, status=0):
    result = clusterlink(*arguments)
    assert result.returncode == status, result.stderr
    return result.stderr if status else records(result.stdout)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture
def cluster(tmp_path):
    """Adds names to the stream's input, and gives the ids of all its output."""
    seen = []

    def cluster(*names, flags=()):
        seen.extend(names)
        source = write_jsonl(tmp_path / "in.jsonl", map(record, seen))
        run("cluster", source, "--state", tmp_path / "state", "--output", tmp_path / "out.jsonl", *flags)
        return [each["spans"][0]["cluster"] for each in records((tmp_path / "out.jsonl").read_text())]

    return cluster


def test_list_merge_split_and_forget(tmp_path, cluster):
    state = "--state", tmp_path / "state"
    aspirin, acid, tessel, *_ = cluster("aspirin", "acetylsalicylic acid", "Tessel AG", "Tessel", flags=["--final"])
    assert run("stream", "list", *state)[0] == {"id": tessel, "names": ["Tessel AG", "Tessel"], "mentions": 2}
    assert [row["id"] for row in run("stream", "list", *state, "--search", "ACID")] == [acid]
    assert [row["id"] for row in run("stream", "merge", *state, acid, aspirin)] == [aspirin]
    (new,) = run("stream", "split", *state, tessel, "--name", "Tessel")
    ids = cluster("acetylsalicylic acid", "Tessel", "Tessel AG", flags=["--final"])
    assert ids == [aspirin, aspirin, tessel, tessel, aspirin, new["id"], tessel]
    run("stream", "forget", *state, acid)
    assert not any(word in content for content in contents(state[1]).values() for word in (b"aspirin", b"acid"))
    assert len(run("stream", "list", *state)) == 2


def test_forget_undoes_an_unfinished_run_but_a_refused_edit_does_not(tmp_path, cluster):
    state = tmp_path / "state"
    zelda, _ = cluster("Zelda Quorn", "elm")
    more = write_jsonl(tmp_path / "more.jsonl", [record("Zelda Quorn")] * 3)
    more.write_text(more.read_text() + "{oops\n")
    run("cluster", more, "--state", state, "--output", tmp_path / "more.out", status=2)
    before = contents(state)
    assert b"Zelda" in before["output.part"] and b"Zelda" in before["checkpoint.state"]
    assert "no cluster 'NIL:0'" in run("stream", "forget", "--state", state, zelda, "NIL:0", status=2)
    assert contents(state) == before
    (state / ".stream.state.draft").write_bytes(before["stream.state"])
    (state / "backup").write_text("")
    result = clusterlink("stream", "forget", "--state", state, zelda)
    assert "unfinished run is undone" in result.stderr and "unchanged: backup" in result.stderr
    assert not any(b"Zelda" in content for content in contents(state).values())


def test_a_stream_in_use_is_listed_but_not_edited(tmp_path, cluster):
    (elm,) = cluster("elm")
    with locked(tmp_path / "state"):
        assert "another process" in run("stream", "forget", "--state", tmp_path / "state", elm, status=2)
        assert len(run("stream", "list", "--state", tmp_path / "state")) == 1


def test_a_program_cannot_save_over_an_edit_that_it_has_not_loaded(tmp_path):
    nlp = pipeline("streaming_coref")
    pipe, zelda = nlp.get_pipe("streaming_coref"), nlp(marked(nlp, "{Zelda Quorn}")).ents[0]._.cluster
    pipe.to_disk(tmp_path)
    run("stream", "forget", "--state", tmp_path, zelda)
    with pytest.raises(ClusterlinkError, match="has been edited since"):
        pipe.to_disk(tmp_path)
    pipe.from_disk(tmp_path).to_disk(tmp_path)
    assert b"Zelda" not in contents(tmp_path)["stream.state"]


def test_edits_need_no_registered_code(tmp_path, cluster):
    (tmp_path / "code.py").write_text(CODE)
    flags = ["--code", tmp_path / "code.py", "--encoder", "by_word"]
    elm, ash = cluster("elm", "ash", flags=flags)
    run("stream", "merge", "--state", tmp_path / "state", elm, ash)
    assert cluster("ash", flags=flags)[-1] == elm


@pytest.mark.parametrize("arguments", [["list"], ["forget", "NIL:0"]])
def test_a_folder_without_a_stream_is_refused_and_not_made(tmp_path, arguments):
    assert "no stored stream" in run("stream", *arguments, "--state", tmp_path / "none", status=2)
    assert not (tmp_path / "none").exists()
