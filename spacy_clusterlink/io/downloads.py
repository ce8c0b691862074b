"""Download a file whole or not at all, once, however many processes ask for it.

pooch needs a checksum to tell a bad file, and these files change. Without one it keeps a sign-in page or half a file
for good. It also takes no lock, and prints a mirror's password.
"""

import os
import re
import sys
import time
from pathlib import Path
from typing import IO

from filelock import AcquireReturnProxy, FileLock, Timeout

from ..about import __version__
from ..errors import ClusterlinkError, bad_input
from .files import open_bytes, read_errors
from .whole_writes import remove_dead_drafts, whole_file

MIRROR = "CLUSTERLINK_MIRROR"
MAX_DOWNLOAD_BYTES = 5_000_000_000

_PAUSES = (1, 3, 9)  # seconds before each further try
_TIMEOUTS = (15, 60)  # seconds to connect, and of silence
_REPORT_EVERY = 3  # seconds
_CHUNK = 1 << 16
_WEB_PAGE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body)", re.IGNORECASE)
_ZIP_END = b"PK\x05\x06"


class _MayPassError(Exception):
    """A failure that is worth another try."""


def download(url: str, target: Path, *, holds: bytes = b"", refresh: bool = False) -> Path:
    """Fetch `url`, or its file from the mirror, unless `target` exists. The file's start must match `holds`."""
    remove_dead_drafts(target.parent)
    if target.is_file() and not refresh:
        return target
    if mirror := os.environ.get(MIRROR):
        url = f"{mirror.rstrip('/')}/{url.rpartition('/')[2]}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _turn(target):
            if refresh or not target.is_file():  # or another process has just fetched it
                fetched = target.with_name(f".{target.name}.part")  # under a name with ".gz", it would be packed again
                _fetch_patiently(url, fetched, holds)
                fetched.replace(target)
    except OSError as error:
        fault = f"the download cannot be saved ({error.strerror})"
        raise bad_input(target, None, fault, "Check the folder's permissions and the disk's free space") from None
    return target


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _shown(url: str) -> str:
    return re.sub(r"(?<=//)[^/]*@", "", url)  # without a mirror's password


def _turn(target: Path) -> AcquireReturnProxy:
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        _say(f"Waiting for another process that is downloading {target.name}")
        return lock.acquire()


def _fetch_patiently(url: str, path: Path, holds: bytes) -> None:
    _say(f"Downloading {_shown(url)}")
    for pause in (*_PAUSES, None):
        try:
            with whole_file(path) as file:
                _fetch(url, file)
                file.flush()
                os.fsync(file.fileno())
                _check(url, Path(file.name), holds)
            _say(f"Downloaded {path.stat().st_size / 1e6:,.1f} MB")
            return
        except _MayPassError as failure:
            if pause is None:
                raise _failed(url, f"{failure}, on the last of {len(_PAUSES) + 1} tries") from None
            _say(f"Trying again in {pause} s: {failure}")
            time.sleep(pause)


def _failed(url: str, fault: str, cure: str = "Try again later") -> ClusterlinkError:
    return bad_input(_shown(url), None, fault, f"{cure}, set {MIRROR}, or fetch the file yourself and use that copy")


def _fetch(url: str, file: IO[bytes]) -> None:
    import requests
    from urllib3.exceptions import HTTPError

    headers = {"User-Agent": f"spacy-clusterlink/{__version__}", "Accept-Encoding": "identity"}
    try:
        with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUTS) as response:
            if (status := response.status_code) != 200:
                if status >= 500 or status in (408, 429):
                    raise _MayPassError(f"the server answered {status}")
                raise _failed(url, f"the server answered {status}", "Check the name")
            length = response.headers.get("Content-Length", "")
            total = int(length) if re.fullmatch(r"[0-9]{1,18}", length) else 0
            reported = time.monotonic()
            for chunk in response.iter_content(_CHUNK):
                file.write(chunk)
                if max(total, file.tell()) > MAX_DOWNLOAD_BYTES:
                    raise _failed(url, f"the file is over {MAX_DOWNLOAD_BYTES:,} bytes", "Check the name")
                if time.monotonic() - reported >= _REPORT_EVERY:
                    reported = time.monotonic()
                    _say(f"  {file.tell() / 1e6:,.1f}" + (f" of {total / 1e6:,.1f} MB" if total else " MB"))
            if response.raw.tell() < total:
                raise _MayPassError("the download was cut short")
    except ClusterlinkError:
        raise
    except requests.exceptions.SSLError:
        raise _failed(url, "no secure connection could be made", "Check REQUESTS_CA_BUNDLE") from None
    except requests.exceptions.ChunkedEncodingError:
        raise _MayPassError("the download was cut short") from None
    except (ValueError, requests.TooManyRedirects):
        raise _failed(url, "this is no web address, or it leads nowhere", "Check that it starts with http") from None
    except (requests.RequestException, HTTPError):
        raise _MayPassError("the server cannot be reached, or has stopped answering") from None


def _check(url: str, draft: Path, holds: bytes) -> None:
    """A server need not state a length, so the file must show by itself that it is whole."""
    try:
        with open_bytes(draft) as raw, read_errors(draft.name):
            head = tail = raw.read(_CHUNK)
            while chunk := raw.read(_CHUNK):
                tail = tail[-_CHUNK:] + chunk
        with draft.open("rb") as file:
            is_packed = file.read(2) == b"\x1f\x8b"  # gzip, whose checksum has just been checked
    except ClusterlinkError:
        raise _MayPassError("the download was cut short or damaged") from None
    if _WEB_PAGE.match(head):
        raise _failed(url, "the server sent a web page, not the file", "Sign in to the network if it asks you to")
    if not head:
        raise _MayPassError("the download was empty")
    if not re.search(holds, head):
        raise _failed(url, "the server sent something other than the file", "Check the name")
    if not (is_packed or (_ZIP_END in tail if head.startswith(b"PK\x03\x04") else tail.endswith(b"\n"))):
        raise _MayPassError("the download was cut short")
