"""Where the server listens, and the token that it needs anywhere but on loopback."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from ...errors import ClusterlinkError, bad_input

TOKEN_VARIABLE = "CLUSTERLINK_TOKEN"


@dataclass(frozen=True)
class Address:
    host: str  # as it was given
    family: socket.AddressFamily
    resolved: tuple[Any, ...]
    token: bytes | None = field(repr=False)

    @contextmanager
    def bound(self) -> Iterator[socket.socket]:
        """A socket that does not listen yet, so that a port in use is told before the KB is opened."""
        # asyncio turns off Nagle's delay only on a socket that names its protocol.
        with socket.socket(self.family, socket.SOCK_STREAM, socket.IPPROTO_TCP) as listener:
            if os.name == "posix":  # so that a restart need not wait. Windows would let two servers share the port.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            with self.faults_reported():
                listener.bind(self.resolved)
            yield listener

    @contextmanager
    def faults_reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            fault = f"the server cannot listen here ({error.strerror})"
            raise bad_input(url_of(self.resolved), None, fault, "Give another --port or --host") from None


def address_of(host: str, port: int, token_file: Path | None) -> Address:
    token = _token(token_file)
    try:
        choices = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ClusterlinkError(f"--host got {host!r}, which is no address. Give one such as 127.0.0.1.") from None
    family, *_, resolved = min(choices, key=lambda choice: choice[0] != socket.AF_INET)
    if token is None and not is_loopback(str(resolved[0])):
        cure = f"Set {TOKEN_VARIABLE} to a token for clients to send, or give --token-file"
        raise bad_input(f"--host {host}", None, "other machines could reach this address", cure)
    return Address(host, family, resolved, token)


def is_loopback(address: str) -> bool:
    try:
        return ip_address(address).is_loopback
    except ValueError:
        return False


def url_of(resolved: tuple[Any, ...]) -> str:
    host, port, *_ = resolved
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _token(file: Path | None) -> bytes | None:
    if file is None and TOKEN_VARIABLE not in os.environ:
        return None
    token = (os.fsencode(os.environ[TOKEN_VARIABLE]) if file is None else file.read_bytes()).strip()
    if not re.fullmatch(rb"[!-~]+", token):  # an empty one is more likely a lost secret than a wish for none
        fault = "the token is empty, or is not one word of ASCII"
        raise bad_input(file or TOKEN_VARIABLE, None, fault, "Make one with 'openssl rand -hex 32'")
    return token
