"""The server beside `Linker.link`, and under a bounded load on loopback: python benchmarks/server.py [PART...]

rate     8 clients send BC5CDR test, 10 documents a request. Each run starts cold, in a new process.
load     the same clients go round the corpus, with a malformed or oversized request before each good one.
stream   they feed a stored stream, of several sizes, until the server is killed.
"""

import json
import os
import random
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count, cycle
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from string import ascii_lowercase
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from spacy_clusterlink import KnowledgeBase, Linker
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.streaming.storage import STATE_FILE, read_state

DATA = Path(os.environ["CLUSTERLINK_DATA"])
CDR, HPO = DATA / "kb/cdr.jsonl.gz", DATA / "suite/gscplus/kb.jsonl.gz"
COMMAND = [sys.executable, "-m", "spacy_clusterlink"]
CLIENTS, PER_REQUEST = 8, 10
ROUNDS, PASSES = 5, 20
STREAM_SIZES, STREAM_SECONDS = (0, 10_000, 100_000), 8
BAD_BODIES: list[tuple[Callable[[], Any], int]] = [
    (lambda: b'{"documents": [{"text": "cut', 400),
    (lambda: b"\xff" * 100_000, 400),
    (lambda: b"[" * 100_000, 400),
    (lambda: b'{"documents": [{"text": "a", "spans": [{"start": 0, "end": 9}]}]}', 422),
    (lambda: b'{"documents": [' + b'"",' * 20_000 + b'""]}', 413),
    (lambda: b" " * 12_000_000, 413),
    (lambda: iter([b" " * 1_000_000] * 12), 413),  # chunked
]

Record = dict[str, Any]


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[psutil.Process, int]]:
    command = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.match(r"Serving on .*:(\d+)", line) for line in process.stderr or ())))
            yield psutil.Process(process.pid), int(address[1])
        finally:
            process.kill()


def post(connection: HTTPConnection, body: Any) -> tuple[int, bytes]:
    connection.request("POST", "/link", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read()


def body_of(documents: list[Record]) -> bytes:
    return json.dumps({"documents": documents}).encode()


def with_clients(port: int, client: Callable[[HTTPConnection], None], meanwhile: Callable[[], None] = int) -> None:
    def run(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            client(connection)

    with ThreadPoolExecutor(CLIENTS) as pool:
        results = pool.map(run, range(CLIENTS))
        meanwhile()
        list(results)


def send_all(port: int, documents: list[Record], *, with_bad: bool = False) -> list[bytes]:
    """The answers, in the documents' order."""
    bodies = [body_of(documents[start : start + PER_REQUEST]) for start in range(0, len(documents), PER_REQUEST)]
    waiting, answers, bad = iter(list(enumerate(bodies))), [b""] * len(bodies), cycle(BAD_BODIES)

    def client(connection: HTTPConnection) -> None:
        for place, body in waiting:
            if with_bad:
                make, refusal = next(bad)
                assert post(connection, make())[0] == refusal
            status, answers[place] = post(connection, body)
            assert status == 200

    with_clients(port, client)
    return answers


def records_in(answers: list[bytes]) -> list[Record]:
    return [record for answer in answers for record in json.loads(answer)["documents"]]


def by_command(documents: list[Record], *arguments: object) -> list[Record]:
    lines = "".join(json.dumps(document) + "\n" for document in documents).encode()
    output = subprocess.check_output([*COMMAND, *map(str, arguments), "-"], input=lines)
    return list(map(json.loads, output.splitlines()))


def linker_seconds(kb: Path, documents: list[Record]) -> tuple[float, float]:
    """By the clock and of CPU time. It has had what the server links before it listens."""
    linker = Linker(kb)
    text = f"{linker.indexes()[0].canonical_name(0)} were misspeled."
    list(linker.link([text, {"text": text, "spans": [{"start": 0, "end": len(text)}]}]))
    started, cpu = time.perf_counter(), time.process_time()
    for _ in linker.link(documents):
        pass
    return time.perf_counter() - started, time.process_time() - cpu


def server_seconds(kb: Path, documents: list[Record]) -> tuple[float, float]:
    """The CPU time is the server's, without its clients'."""
    with serving("--kb", kb) as (process, port):
        started, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
        send_all(port, documents)
        return time.perf_counter() - started, sum(process.cpu_times()[:2]) - cpu


def rate(documents: list[Record]) -> None:
    print("| Input | Time | Linker.link, documents a second | Server | Ratio | Range |\n|---|---|---|---|---|---|")
    texts = [{"text": document["text"]} for document in documents]
    for name, kb, given in ("Given spans, cdr", CDR, documents), ("Raw text, HPO", HPO, texts):
        KnowledgeBase.open(kb)  # so that indexing is not timed
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            runs = [(pool.submit(linker_seconds, kb, given).result(), server_seconds(kb, given)) for _ in range(ROUNDS)]
        for kind, clock in enumerate(("clock", "CPU")):
            own, served = (len(given) / median(run[side][kind] for run in runs) for side in (0, 1))
            ratios = sorted(linker[kind] / server[kind] for linker, server in runs)
            spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
            print(f"| {name} | {clock} | {own:,.0f} | {served:,.0f} | {median(ratios):.2f} | {spread} |", flush=True)


def load(documents: list[Record]) -> None:
    documents = [each if number % 2 else {"text": each["text"]} for number, each in enumerate(documents)]
    expected, memory = by_command(documents, "link", "--kb", CDR), []
    with serving("--kb", CDR) as (process, port):
        for _ in range(PASSES):
            assert records_in(send_all(port, documents, with_bad=True)) == expected
            memory.append(round(process.memory_info().rss / 1e6))
    requests = PASSES * len(documents) // PER_REQUEST
    print(f"{requests:,} good requests got the command's answer, among as many bad ones. MB after each pass: {memory}")


def invented(number: int) -> Record:
    """A document with one name, which no KB and no other document has."""
    letters = random.Random(number)
    name = " ".join("".join(letters.choices(ascii_lowercase, k=9)).title() for _ in range(2))
    return {"text": f"{name} spoke.", "spans": [{"start": 0, "end": len(name)}]}


def stream(_: list[Record]) -> None:
    for size in STREAM_SIZES:
        with TemporaryDirectory() as folder:
            killed_stream(size, Path(folder))


def killed_stream(size: int, state: Path) -> None:
    if size:
        by_command(list(map(invented, range(size))), "cluster", "--state", state)
    numbers, answers, waits = count(size, PER_REQUEST), [], []

    def client(connection: HTTPConnection) -> None:
        with suppress(OSError, HTTPException):  # the kill
            for first in numbers:
                body, started = body_of(list(map(invented, range(first, first + PER_REQUEST)))), time.perf_counter()
                status, answer = post(connection, body)
                assert status == 200
                answers.append(answer)
                waits.append(time.perf_counter() - started)

    def kill() -> None:
        time.sleep(STREAM_SECONDS)
        process.kill()

    with serving("--kb", "assets/terms.csv", "--discover", "--state", state) as (process, port):
        with_clients(port, client, kill)
    records, stored = records_in(answers), (read_state(state / STATE_FILE) or {})["clusters"]["seen"] - size
    assert len(records) <= stored
    assert by_command(records, "link", "--kb", "assets/terms.csv", "--discover", "--state", state) == records
    print(
        f"From {size:,} mentions: {len(records) / STREAM_SECONDS:,.0f} documents a second, and a median wait of "
        f"{median(waits):.2f} s. Killed with {len(records):,} answered and {stored:,} stored, and each keeps its id.",
        flush=True,
    )


def main() -> None:
    documents = [document.record for document in read_documents([DATA / "bc5cdr/test.pubtator"])]
    parts = {part.__name__: part for part in (rate, load, stream)}
    for name in sys.argv[1:] or parts:
        parts[name](documents)


if __name__ == "__main__":
    main()
