import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.learn.neural.text_encoder import TextEncoder
from spacy_clusterlink.learn.neural.word_pieces import END, START, Pieces


@given(st.integers(1, 30), st.integers(3, 20), st.data())
def test_a_window_is_the_fullest_and_most_even_one(count, size, data):
    first = data.draw(st.integers(0, count - 1))
    last = data.draw(st.integers(first + 1, count))
    pieces = Pieces(list(range(count)), list(range(0, 2 * count, 2)), list(range(1, 2 * count, 2)))
    window = pieces.window(2 * first, 2 * last - 1, size)
    last = min(last, first + size - 2)
    fitting = [(a, b) for a in range(first + 1) for b in range(last, count + 1) if b - a <= size - 2]
    start, end = max(fitting, key=lambda ends: (ends[1] - ends[0], -abs(first - ends[0] - (ends[1] - last)), ends[1]))
    assert window == [*range(start, first), START, *range(first, last), END, *range(last, end)]


def test_special_tokens_in_a_text_are_text(tiny_encoder):
    pieces = TextEncoder.pretrained(tiny_encoder, max_tokens=16).pieces
    assert pieces("[SEP]").ids == pieces("[ sep ]").ids
    assert pieces.joined([7, 8], [9]) == ([2, 7, 8, 3, 9, 3], [0, 0, 0, 0, 1, 1])


def test_pickled_weights_are_not_loaded(tiny_encoder, tmp_path):
    import shutil

    import safetensors.torch
    import torch

    shutil.copytree(tiny_encoder, tmp_path, dirs_exist_ok=True)
    torch.save(safetensors.torch.load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(ClusterlinkError, match="with safetensors weights"):
        TextEncoder.pretrained(str(tmp_path), max_tokens=16)


def test_a_window_past_the_encoders_limit_is_refused(tiny_encoder):
    with pytest.raises(ClusterlinkError, match="at most 512 tokens"):
        TextEncoder.pretrained(tiny_encoder, max_tokens=513)
