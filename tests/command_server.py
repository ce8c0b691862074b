"""Runs the command in forks of a process that has already imported it, which saves seconds on every start."""

import atexit
import gc
import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

KB = str(Path(__file__).with_name("samples") / "kb.jsonl")


def warm_up():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": word} for word in ("aspirin", "qwop")])
    nlp.add_pipe("cluster_linker", config={"kb": KB})
    nlp.add_pipe("streaming_coref")
    list(nlp.pipe(["aspirin qwop"] * 2))


def serve(connection):
    """Returns only in a fork, with the request's streams, folder, environment and arguments."""
    gc.freeze()
    while True:
        request, streams, _, _ = socket.recv_fds(connection, 1 << 20, 3)
        if not request:
            sys.exit()
        child = os.fork()
        for number, stream in enumerate(streams):
            if not child:
                os.dup2(stream, number)
            os.close(stream)
        if not child:
            connection.close()
            folder, environment, sys.argv[1:] = json.loads(request)
            os.chdir(folder)
            os.environ.clear()
            os.environ.update(environment)
            return
        connection.send(str(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])).encode())


@cache
def _server(_python_path):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        process = subprocess.Popen(
            [sys.executable, __file__, str(theirs.fileno())], pass_fds=[theirs.fileno()], **pipes
        )
    atexit.register(process.terminate)
    ours.settimeout(600)
    return ours


def run(arguments, stdin, environment):
    server = _server(environment.get("PYTHONPATH"))
    (given, writing), (output, printing), (errors, warning) = os.pipe(), os.pipe(), os.pipe()
    socket.send_fds(
        server, [json.dumps([str(Path.cwd()), environment, arguments]).encode()], [given, printing, warning]
    )
    for stream in (given, printing, warning):
        os.close(stream)

    def read(stream):
        with os.fdopen(stream, encoding="utf-8") as file:
            return file.read()

    def write():
        with os.fdopen(writing, "w", encoding="utf-8") as file:  # a broken pipe is the command's right
            file.write(stdin or "")

    with ThreadPoolExecutor() as threads:
        threads.submit(write)
        printed = threads.map(read, (output, errors))
        return subprocess.CompletedProcess(arguments, int(server.recv(16)), *printed)


if __name__ == "__main__":
    from spacy_clusterlink.cli import main

    warm_up()
    serve(socket.socket(fileno=int(sys.argv[1])))
    main()
