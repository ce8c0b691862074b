import gzip
import os
import random
import sys

import pytest

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io import files
from spacy_clusterlink.io.files import SPOILED, open_text, read_lines

WESTERN = ["é", "naïve", "5 ± 2 µg", "Größe ÄÖÜ", "„Fuß“ – 5 €", "× ¦ ª", "JOSÉ’S café"]
OTHERS = ["TNF-α 😊", "上海", "\u200b\x85\u2028"]
SAVED = [(text, "cp1252") for text in WESTERN]
SAVED += [(text, encoding) for text in WESTERN + OTHERS for encoding in ("utf-8", "utf-8-sig", "utf-16")]
SAVED += [(f"\ufeff{text}", "utf-16-be") for text in OTHERS]


def read(path):
    return "".join(line for _, line in read_lines(path))


@pytest.mark.parametrize(("text", "encoding"), SAVED)
def test_short_texts_read_right(tmp_path, text, encoding, caplog):
    for pack in (bytes, gzip.compress):
        (tmp_path / "x").write_bytes(pack(text.encode(encoding)))
        assert read(tmp_path / "x") == text.removeprefix("\ufeff")
    assert ("read as cp1252" in caplog.text) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("gap", [" ", "\n"])
def test_a_file_may_be_ascii_for_megabytes(tmp_path, encoding, gap):
    text = ("a" * 999 + gap) * 2_000 + "Sjögren’s"
    (tmp_path / "x").write_bytes(text.encode(encoding))
    assert read(tmp_path / "x") == text


def test_any_utf_8_reads_right_wherever_its_blocks_end(tmp_path):
    chance = random.Random(0)
    for _ in range(300):
        alphabet = ["a", " ", "\r\n", "\r", "\n", *(chr(chance.randrange(0x80, 0xD000)) for _ in range(3)), "😊"]
        text = "a" * (tmp_path.stat().st_blksize - chance.randrange(6))
        text += "".join(chance.choices(alphabet[chance.choice([0, 5]) :], k=chance.choice([1, 5, 600])))
        (tmp_path / "x").write_bytes(text.encode())
        assert read(tmp_path / "x") == text.replace("\r\n", "\n").replace("\r", "\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_live_pipe_gives_each_line_as_it_comes(monkeypatch, encoding):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)  # so that reading ahead ends the text, where it would hang
    with os.fdopen(reader) as stdin, os.fdopen(writer, "w", encoding=encoding, buffering=1) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write("\ufeffplain\n" if encoding == "utf-16" else "plain\n")
        with open_text("-") as text:
            assert text.opening() == "plain"
            lines = text.lines()
            assert next(lines) == (1, "plain\n")
            for number, line in enumerate(["café\n", "more\n", "naïve\n"], 2):
                pipe.write(line)
                assert next(lines) == (number, line)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("é\na\n".encode() + "é".encode("cp1252"), "line 3: the file mixes text encodings"),
        ("é\na\n".encode("cp1252") + "é".encode(), "line 3: the file mixes text encodings"),
        (b"a\n\x81", "line 2: .* not in UTF-8, UTF-16 or cp1252"),
        ("a\nb".encode("utf-16-le"), "line 1: .*UTF-16 with no byte-order mark"),
        ("a\nb".encode("utf-16")[:-1], "line 2: the text cannot be decoded"),
    ],
)
def test_what_is_not_text_is_refused_at_its_line(tmp_path, content, message):
    (tmp_path / "x").write_bytes(content)
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path / "x")
    with pytest.raises(ClusterlinkError, match=message), open_text(tmp_path / "x") as text:
        list(text.chunks())


@pytest.mark.parametrize("length", [101, 200_000])
def test_a_line_past_the_limit_costs_only_itself(tmp_path, monkeypatch, length):
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 100)
    (tmp_path / "x").write_text(f"a\n{'x' * length}\nb\n{'x' * length}")
    errors = []
    with open_text(tmp_path / "x") as text:
        assert [(n, line) for n, line in text.lines(errors.append) if SPOILED not in line] == [(1, "a\n"), (3, "b\n")]
    assert [str(error).split(", ")[1] for error in errors] == [
        f"line {number}: the line is over 100 characters. Split it." for number in (2, 4)
    ]
