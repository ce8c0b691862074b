"""Train the tagger on labelled documents."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
import torch
from numpy.random import Generator
from torch.nn import functional

from ...types import Array
from ..labels import GoldDocument
from ..progress import tracked
from ..tagging.tags import answers
from .batching import by_length
from .precision import has_cpu_bfloat16
from .tagger import Tagger
from .word_pieces import Input

_BATCH_TOKENS = 512
_EPOCHS, _MOST_STEPS = 4, 800
_LEARN_RATE, _WARM_UP = 3e-4, 0.1
_JITTER = 8  # tokens, so that batches of like length differ from one epoch to the next


class _Window(NamedTuple):
    input: Input
    right: Array
    is_known: Array


def trained_tagger(
    documents: Sequence[GoldDocument], *, encoder: str, layers: int, steps: int | None, seed: int
) -> Tagger:
    torch.manual_seed(seed)
    tagger, random = Tagger.pretrained(encoder, layers), np.random.default_rng(seed)
    if windows := [window for each in documents for window in _windows(tagger, each) if window.is_known.any()]:
        steps = steps or min(_EPOCHS * len(_epoch(windows, random)), _MOST_STEPS)
        _train(tagger.train(), (batch for _ in range(steps) for batch in _epoch(windows, random)), steps)
    return tagger.eval()


def _windows(tagger: Tagger, document: GoldDocument) -> Iterator[_Window]:
    pieces = tagger.encoder.pieces(document.text)
    right, is_known = answers(document, pieces.starts, pieces.ends)
    return (_Window(input_, right[own], is_known[own]) for input_, own in tagger.windows(document.text, pieces))


def _epoch(windows: Sequence[_Window], random: Generator) -> list[list[_Window]]:
    lengths = np.array([len(each.input.ids) for each in windows]) + random.integers(_JITTER, size=len(windows))
    batches = list(by_length((lengths - _JITTER // 2).clip(1).tolist(), _BATCH_TOKENS))
    return [[windows[at] for at in batches[number]] for number in random.permutation(len(batches))]


def _train(tagger: Tagger, batches: Iterator[list[_Window]], steps: int) -> None:
    weights = [each for each in tagger.parameters() if each.requires_grad]
    optimizer = torch.optim.AdamW(weights, _LEARN_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps), 1.0)
    )
    is_mixed = has_cpu_bfloat16()
    for batch in tracked(islice(batches, steps), "Training the tagger", steps):
        inputs, right, is_known = zip(*batch, strict=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
            logits = tagger(inputs)
        known = torch.from_numpy(np.concatenate(is_known))
        targets = torch.from_numpy(np.concatenate(right))[known]
        functional.binary_cross_entropy_with_logits(logits.float()[known], targets).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
