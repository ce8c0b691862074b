import gzip
import ipaddress
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path

import pytest
from helpers import KB, ROOT, clusterlink, pipeline, write_jsonl
from notes import notes
from spacy.language import Language

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, link_dataset
from spacy_clusterlink.cli import app
from spacy_clusterlink.run.ray_connection import _OwnOutput, connected

pytestmark = [pytest.mark.slow, pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")]

NOTES = notes(300)
FATAL = NOTES[200]["text"] = NOTES[200]["text"] + " No other note says this."


def link(*arguments):
    app(["link", *map(str, arguments)], standalone_mode=False)


def linker_pipeline():
    return pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB}))


def dying_pipeline(log):
    """The first worker to reach the fatal document is killed there. Each that reaches it signs the log."""

    def dies_once(doc):
        import ray

        if doc.text == FATAL:
            is_first = not log.exists()
            with log.open("a") as file:
                print(os.getpid(), ray.get_runtime_context().get_actor_id(), file=file)
            if is_first:
                os.kill(os.getpid(), signal.SIGKILL)
        return doc

    nlp = linker_pipeline()
    Language.component(name := f"dies_once_{log.parent.name}", func=dies_once)
    nlp.add_pipe(name)
    return nlp


def assert_an_actor_died_and_another_process_did_its_work(log):
    (victim, actor), (successor, _) = (line.split() for line in log.read_text().splitlines())
    assert actor != "None" and len({victim, successor, str(os.getpid())}) == 3


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have a cache of their own, like those of another machine."""
    cache = tmp_path_factory.mktemp("cluster-cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join([os.environ["PYTHONPATH"], str(ROOT)]))
        ours = os.environ["CLUSTERLINK_CACHE"]
        patch.setenv("CLUSTERLINK_CACHE", str(cache))
        with connected("local", num_cpus=2, object_store_memory=100_000_000):
            patch.setenv("CLUSTERLINK_CACHE", ours)
            yield cache


@pytest.fixture(autouse=True)
def _shards(tmp_path, monkeypatch):
    import pyarrow as pa
    import pyarrow.parquet as pq

    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    write_jsonl(Path("in/a.jsonl"), NOTES[:100])
    pq.write_table(
        pa.Table.from_pylist([{k: n.get(k) for k in ("id", "text", "spans")} for n in NOTES[100:150]]), "in/b.parquet"
    )
    Path("in/c.jsonl.gz").write_bytes(gzip.compress(write_jsonl(Path("c.jsonl"), NOTES[150:]).read_bytes()))


def test_rays_threads_cannot_print_among_the_data(capsys):
    with redirect_stdout(_OwnOutput(sys.stdout)), ThreadPoolExecutor() as threads:
        threads.submit(print, "A worker died").result()
        print("data")
    assert tuple(capsys.readouterr()) == ("data\n", "A worker died\n")


@pytest.mark.parametrize("address", ["local", "auto"])
def test_ray_is_never_asked_for_a_local_cluster_with_its_dashboard_process(address, monkeypatch):
    import ray
    from ray._private.node import Node

    calls, start_dashboard = [], Node.start_api_server
    monkeypatch.setenv("RAY_ADDRESS", "local")
    monkeypatch.setattr(ray, "init", lambda name, **_: calls.append((name, Node.start_api_server is start_dashboard)))
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    with connected(address):
        assert calls == [("local", False)]


def test_refusals_come_before_any_work():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        closed = f"127.0.0.1:{unused.getsockname()[1]}"
        for arguments, message in [
            (["in", "--ray", closed], "no Ray cluster can be joined"),
            (["in", "--ray", "6379"], "not HOST:PORT"),
            (["in", "--ray", f"ray://{closed}"], "Ray Client"),
            (["-", "--ray", closed], "not pipes"),
            (["c.jsonl", "--ray", closed, "-o", "in"], "in use"),
            (["in", "--ray", closed, "-o", "out/", "--discover"], "one file"),
            (["in", "--ray", closed, "-o", "out/", "--format", "csv"], "JSON Lines"),
        ]:
            with pytest.raises(ClusterlinkError, match=message):
                link(*arguments, "--kb", KB)


def test_a_killed_worker_changes_nothing_in_an_ordered_stream(cluster, tmp_path):
    link("in", "--kb", KB, "--discover", "--top-k", 2, "-o", "one.jsonl")
    nlp = dying_pipeline(tmp_path / "log")
    stream, names = nlp.add_pipe("streaming_coref"), nlp.pipe_names
    assert link_dataset(nlp, Path("in"), "ray.jsonl", top_k=2) == len(NOTES)
    assert Path("ray.jsonl").read_bytes() == Path("one.jsonl").read_bytes()
    assert_an_actor_died_and_another_process_did_its_work(tmp_path / "log")
    assert stream.held and nlp.pipe_names == names and nlp("mumps").ents[0].kb_id_ == "X:03"
    assert len([path for path in cluster.iterdir() if path.is_dir()]) == 1  # for two components in three processes


def test_shards_are_written_whole_though_a_worker_is_killed(cluster, tmp_path, caplog, monkeypatch):
    Path("in/d.jsonl").write_text('{"text": 1}\n')
    link("in", "--kb", KB, "--skip-bad", "-o", "one.jsonl")
    monkeypatch.setattr("spacy_clusterlink.run.shards.logger.handlers", [caplog.handler])
    caplog.clear()
    assert link_dataset(dying_pipeline(tmp_path / "log"), ["in"], "out/", skip_bad=True) == len(NOTES)
    shards = sorted(Path("out").iterdir())
    assert [shard.name for shard in shards] == ["00000-a.jsonl", "00001-b.jsonl", "00002-c.jsonl", "00003-d.jsonl"]
    assert b"".join(shard.read_bytes() for shard in shards) == Path("one.jsonl").read_bytes()
    assert_an_actor_died_and_another_process_did_its_work(tmp_path / "log")
    assert "d.jsonl, line 1" in caplog.text


def test_a_stream_resumes_on_more_workers_than_the_cluster_has_room_for(cluster):
    link("in", "--kb", KB, "--discover", "-o", "one.jsonl")
    for inputs in ("in/a.jsonl", "in"):
        link(inputs, "--kb", KB, "--discover", "--state", "state", "-o", "ray.jsonl", "--ray", "auto", "--n-process", 3)
    assert Path("ray.jsonl").read_bytes() == Path("one.jsonl").read_bytes()


def test_workers_link_within_a_branch_and_give_whole_ancestors(cluster):
    entities = [Entity("top", "top"), Entity("a", "branch", parents=["top"]), Entity("b", "mumps", parents=["a"])]
    KnowledgeBase.build([*entities, Entity("0", "mumps")], "index")
    write_jsonl(Path("one.jsonl"), [{"text": "She had mumps."}])
    link("one.jsonl", "--kb", "index", "--under", "a", "--ancestors", "-o", "ray.jsonl", "--ray", "auto")
    assert '"ancestors": ["a", "top"]' in Path("ray.jsonl").read_text()


def test_a_batch_that_kills_every_worker_ends_the_job(cluster, monkeypatch):
    from spacy_clusterlink.run import ray_pool

    monkeypatch.setattr(ray_pool, "_RETRIES", 1)
    results = []
    with (
        pytest.raises(ClusterlinkError, match="The Ray job failed"),
        ray_pool.RayPool(lambda batch: batch or os._exit(1), 1, depth=1) as pool,
    ):
        results.extend(pool.results(iter([[1, 2], [], [3]])))
    assert results == [1, 2]


def test_the_command_joins_a_cluster_and_names_a_bad_line_after_the_good_ones(cluster):
    import ray

    link("in", "--kb", KB, "-o", "one.jsonl")
    write_jsonl(Path("in/d.jsonl"), [{"text": "x", "spans": [{"start": 0, "end": 2}]}])
    address = ray.get_runtime_context().gcs_address
    run = clusterlink("link", "in", "--kb", KB, "--ray", address, "--n-process", 1)
    assert run.stdout == Path("one.jsonl").read_text(encoding="utf-8")
    assert run.returncode == 2 and "Traceback" not in run.stderr
    assert run.stderr.splitlines()[-1].startswith(f"Error: {Path('in/d.jsonl')}, line 1: the span 0-2 is outside")


def test_a_local_cluster_keeps_to_loopback_and_runs_no_dashboard(cluster):
    import psutil

    ends, commands = set(), []
    for process in psutil.Process().children(recursive=True):
        found = process.as_dict(["cmdline", "net_connections"]) if process.is_running() else {}
        commands += found.get("cmdline") or []
        ends |= {end.ip for each in found.get("net_connections") or () for end in (each.laddr, each.raddr) if end}
    assert any(command.endswith("raylet") for command in commands)
    assert not any(command.endswith("dashboard.py") for command in commands)  # it would probe metadata services
    assert ends and all(ipaddress.ip_address(end.removeprefix("::ffff:")).is_loopback for end in ends)
