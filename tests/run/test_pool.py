import multiprocessing
import os
import signal
import time
from itertools import count, islice
from threading import Event

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.documents.records import InputRecord
from spacy_clusterlink.run.batches import BATCH_SIZE, arrived_batches, full_batches
from spacy_clusterlink.run.pool import Pool

pytestmark = pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")


def documents(lines, text=""):
    return (InputRecord({"text": text}, "in.jsonl", line) for line in lines)


def lines_of(batch):
    return [document.line for document in batch]


def then_bad(items):
    yield from items
    raise ClusterlinkError("bad")


@pytest.fixture(autouse=True)
def _no_worker_is_left():
    yield
    assert not multiprocessing.active_children()


def test_results_keep_their_order_when_an_early_batch_ends_last():
    later_is_done = multiprocessing.Event()

    def work(batch):
        if batch[0].line == 0:
            assert later_is_done.wait(60)
        later_is_done.set()
        return [(document.line, os.getpid()) for document in batch]

    with Pool(work, 3, "fork") as pool:
        lines, workers = zip(*pool.results(full_batches(documents(range(200)))), strict=True)
    assert lines == tuple(range(200))
    assert len(set(workers)) > 1 and os.getpid() not in workers


@pytest.mark.parametrize("batches", [full_batches, arrived_batches])
def test_endless_input_is_read_only_a_little_ahead(batches):
    numbers = count()
    with Pool(lines_of, 2, "fork") as pool:
        assert list(islice(pool.results(batches(documents(numbers))), 1000)) == list(range(1000))
        time.sleep(0.2)
        assert next(numbers) < 1000 + 20 * BATCH_SIZE


def test_a_result_does_not_wait_for_the_next_document():
    answered = Event()

    def conversation():
        for document in documents(range(5)):
            yield document
            assert answered.wait(60)
            answered.clear()

    with Pool(lines_of, 2, "fork") as pool:
        assert [answered.set() or line for line in pool.results(arrived_batches(conversation()))] == list(range(5))


@pytest.mark.parametrize(
    ("fault", "kind", "message", "before"),
    [
        (lambda: os.kill(os.getpid(), signal.SIGKILL), ClusterlinkError, "line 64: .* killed by signal 9", 64),
        (lambda: os._exit(3), ClusterlinkError, "in.jsonl, line 64: .* ended with status 3", 64),
        (lambda: list(then_bad([])), ClusterlinkError, "^bad$", 70),
        (lambda: 1 / 0, RuntimeError, "(?s)in work.*ZeroDivisionError", 70),
    ],
)
def test_a_fault_in_a_worker_comes_after_the_results_before_it(fault, kind, message, before):
    def work(batch):
        for document in batch:
            yield fault() if document.line == 70 else document.line

    results = []
    with pytest.raises(kind, match=message), Pool(work, 2, "fork") as pool:
        results.extend(pool.results(full_batches(documents(count()))))
    assert results == list(range(before))


@pytest.mark.parametrize("batches", [full_batches, arrived_batches])
def test_a_fault_in_the_input_comes_after_the_results_before_it(batches):
    results = []
    with pytest.raises(ClusterlinkError, match="bad"), Pool(lines_of, 2, "fork") as pool:
        results.extend(pool.results(batches(then_bad(documents(range(50))))))
    assert results == list(range(50))


@settings(max_examples=25)
@given(st.integers(0, 70), st.sampled_from([0, 30_000, 300_000]), st.sampled_from([full_batches, arrived_batches]))
def test_batches_hold_every_document_once_and_are_bounded(number, length, batches):
    made = [lines_of(batch) for batch in batches(documents(range(number), "x" * length))]
    assert [line for batch in made for line in batch] == list(range(number))
    assert all(0 < len(batch) <= BATCH_SIZE and (len(batch) - 1) * length < 200_000 for batch in made)
