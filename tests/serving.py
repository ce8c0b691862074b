"""A real `clusterlink serve` on a free port of loopback, and a client for it."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from tempfile import TemporaryFile
from typing import Any, NamedTuple

PATIENCE = 120  # seconds, on a loaded machine
JSON = {"Content-Type": "application/json"}


class Answer(NamedTuple):
    status: int
    headers: Any
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def detail(self):
        return self.json["detail"]


def eventually(check):
    deadline = time.monotonic() + PATIENCE
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def answer_of(connection):
    with closing(connection):
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())


class Server:
    def __init__(self, process, output):
        self.process, self._output = process, output
        self.headers = {}  # for every request
        eventually(lambda: "Serving on" in self.log or process.poll() is not None)
        address = re.search(r"Serving on http://127\.0\.0\.1:(\d+)\n", self.log)
        assert address, self.log
        self.port = int(address[1])

    @property
    def log(self):
        return os.pread(self._output.fileno(), 1 << 24, 0).decode()

    def connection(self):
        return HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, method, path, body=None, headers=None):
        connection = self.connection()
        connection.request(method, path, body, self.headers | (headers or {}))
        return answer_of(connection)

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, body, headers=None):
        content = json.dumps(body).encode() if isinstance(body, dict | list) else body
        return self.request("POST", "/link", content, JSON | (headers or {}))

    def link(self, documents, headers=None):
        answer = self.post({"documents": documents}, headers)
        assert answer.status == 200, answer
        return answer.json["documents"]

    def ids(self, text):
        return [span["kb_id"] for span in self.link([text])[0]["spans"]]

    def metric(self, name):
        lines = self.get("/metrics").content.decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(f"clusterlink_{name} "))

    def begun(self, body):
        """A request that lacks its last byte, and the function that finishes it."""
        content, connection = json.dumps(body).encode(), self.connection()
        connection.request("POST", "/link", content[:-1], self.headers | JSON | {"Content-Length": len(content)})

        def finish():
            connection.send(content[-1:])
            return answer_of(connection)

        return finish


@contextmanager
def serving(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "spacy_clusterlink", "serve", "--port", "0", *map(str, arguments)]
    with TemporaryFile() as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, cwd=cwd, env=os.environ | environment)
        try:
            yield Server(process, output)
        finally:
            process.kill()
            process.wait()
