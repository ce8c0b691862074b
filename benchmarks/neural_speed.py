"""Each neural optimisation beside the plain path, kept or dropped: python benchmarks/neural_speed.py

Needs the `neural` extra, and BC5CDR, MEDIC and the MedMentions streams in `$CLUSTERLINK_DATA`. The rows for ONNX
Runtime also need `onnx` and `onnxruntime`. It reports CPU time on one thread. Weights do not affect speed, so nothing
is trained: the transformers are the pretrained ones of the configs, which are downloaded.
"""

import copy
import os
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import faiss
import numpy as np
import torch

from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.kb.cache import open_index
from spacy_clusterlink.kb.index import Index
from spacy_clusterlink.kb.storage import row_items
from spacy_clusterlink.learn.neural.cross_encoder_model import DEFAULT_ENCODER
from spacy_clusterlink.learn.neural.cross_encoders import CrossEncoders
from spacy_clusterlink.learn.neural.mention_models import Blink, MaskedLM, TrainedNames
from spacy_clusterlink.learn.neural.name_embedder import NameEmbedder
from spacy_clusterlink.learn.neural.name_index import _PROBES, NameIndex
from spacy_clusterlink.learn.neural.text_encoder import TextEncoder
from spacy_clusterlink.learn.neural.threads import one_thread
from spacy_clusterlink.learn.scoring.graph import Batch, Marked, description
from spacy_clusterlink.streaming.encoders.neural import Passage

NAME_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
EARLIER_DOCUMENTS = 400  # whose names a cache is taken to hold
ROUNDS = 2


def passages(file: Path) -> list[list[Passage]]:
    records = (document.record for document in read_documents([file]))
    return [
        [Passage(r["text"], s["start"], s["end"], r["text"][s["start"] : s["end"]]) for s in r["spans"]]
        for r in records
        if r["spans"]
    ]


def compare(task: str, methods: dict[str, Callable[[], Any]]) -> None:
    """The first is the plain path. The methods take turns, and each has its best round."""
    seconds, results = dict.fromkeys(methods, np.inf), {}
    for _ in range(ROUNDS):
        for name, method in methods.items():
            start = time.process_time()
            results[name] = method()
            seconds[name] = min(seconds[name], time.process_time() - start)
    first = next(iter(methods))
    for name, result in results.items():
        is_whole = result.shape == results[first].shape  # with a cache, only the new names are encoded
        change = f"{np.abs(result - results[first]).max() / results[first].std():.0e}" if is_whole else ""
        row = [task, name, f"{1000 * seconds[name]:.0f}", f"{seconds[first] / seconds[name]:.2f}", change]
        print("|", " | ".join(row), "|", flush=True)


def dense_candidates(index: Index, documents: list[list[Passage]]) -> None:
    embedder = NameEmbedder([], np.random.default_rng(0).standard_normal((1 << 17, 256), np.float32))
    built = NameIndex.build(index.names, embedder)
    names = sorted({passage.name for passage in chain(*documents)})
    compare(
        f"Encode {len(names)} names",
        {
            "One at a time": lambda: np.vstack([embedder([n]) for n in names]),
            "In a batch (kept)": lambda: embedder(names),
        },
    )
    queries, settings = embedder(names), faiss.SearchParametersIVF(nprobe=_PROBES)
    compare(
        "Search for them",
        {
            "One at a time (kept)": lambda: built.search(queries, 64)[0],
            "In a batch": lambda: built._stored.search(queries, 64, params=settings)[0],
        },
    )
    shortlists = [np.unique(index.name_entities[found[found >= 0]])[:24] for found in built.search(queries, 64)[1]]
    wanted = [row_items(index.entity_names, entities)[0] for entities in shortlists]
    compare(
        "Read their candidates' vectors",
        {
            "reconstruct_batch": lambda: np.array([built._stored.reconstruct_batch(each)[-1] for each in wanted]),
            "Decoded at once (kept)": lambda: np.array([built.vectors(each)[-1] for each in wanted]),
        },
    )


def plain(encoder: TextEncoder) -> TextEncoder:
    """Batched by length and padded, as in training. The layers' own flags keep dropout off."""
    encoder = copy.deepcopy(encoder)
    encoder.training = True
    return encoder


class Exportable(torch.nn.Module):
    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, vectors: Any, mask: Any, segments: Any) -> Any:
        return self.transformer(inputs_embeds=vectors, attention_mask=mask, token_type_ids=segments).last_hidden_state


def on_onnx_runtime(encoder: TextEncoder) -> Iterator[tuple[str, TextEncoder]]:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    names, mask = ["inputs_embeds", "attention_mask", "token_type_ids"], torch.tensor([[1, 1, 1], [1, 1, 0]])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def running(file: Path) -> TextEncoder:
        session, replaced = onnxruntime.InferenceSession(file, options), plain(encoder)
        replaced.transformer.forward = lambda **given: SimpleNamespace(
            last_hidden_state=torch.from_numpy(session.run(None, {name: given[name].numpy() for name in names})[0])
        )
        return replaced

    with TemporaryDirectory() as folder:
        exact, rounded = Path(folder, "float32.onnx"), Path(folder, "int8.onnx")
        example, axes = (torch.zeros(2, 3, encoder.width), mask, 0 * mask), {n: {0: "rows", 1: "tokens"} for n in names}
        module = Exportable(encoder.transformer).eval()
        torch.onnx.export(module, example, str(exact), input_names=names, dynamic_axes=axes, dynamo=False)
        quantize_dynamic(exact, rounded)
        yield from {"ONNX Runtime": running(exact), "ONNX Runtime, int8": running(rounded)}.items()


@cache
def variants(name: str) -> dict[str, TextEncoder]:
    encoder = TextEncoder.pretrained(name, max_tokens=128).eval()
    in_int8 = plain(torch.ao.quantization.quantize_dynamic(encoder, {torch.nn.Linear}))
    found = {"Plain": plain(encoder), "Shortcuts (kept)": encoder, "int8": in_int8}
    return found | dict(on_onnx_runtime(encoder) if find_spec("onnx") and find_spec("onnxruntime") else ())


def methods(name: str, network_of: Callable[[TextEncoder], Any], batches: Sequence[Any]) -> dict[str, Any]:
    def method(encoder: TextEncoder) -> Callable[[], Any]:
        torch.manual_seed(0)
        network = network_of(encoder)

        def run() -> Any:
            encoder.pieces.leading.cache_clear()
            return torch.cat([network(batch) for batch in batches]).numpy()

        return run

    return {label: method(encoder) for label, encoder in variants(name).items()}


def cross_encoders(index: Index, documents: list[list[Passage]]) -> None:
    random = np.random.default_rng(0)

    def batch(document: list[Passage], candidates: int, neighbours: int) -> Batch:
        mentions = [Marked(text[:start], name, text[end:]) for text, start, end, name in document]
        entities = [(m, description(index, e)) for m in mentions for e in random.choice(len(index), candidates)]
        return Batch(entities, [(a, b) for at, a in enumerate(mentions) for b in mentions[at + 1 :][:neighbours]])

    def network(encoder: TextEncoder) -> CrossEncoders:
        return CrossEncoders(encoder, encoder, 48)

    screened = [batch(document[:3], 4, 0) for document in documents[:32]]
    found = methods(DEFAULT_ENCODER, network, screened)
    together = methods(DEFAULT_ENCODER, network, [Batch([pair for each in screened for pair in each.entities])])
    compare("Screened, 32 documents", found | {"Shortcuts, across documents": together["Shortcuts (kept)"]})
    compare("Exhaustive, 10 mentions", methods(DEFAULT_ENCODER, network, [batch(documents[0][:10], 64, 200)]))


def context_encoders(documents: list[list[Passage]]) -> None:
    for name, kind in {"mlm": MaskedLM, "blink": Blink}.items():
        found = methods(DEFAULT_ENCODER, lambda encoder, kind=kind: kind(encoder, {"max_tokens": 128}), documents[:8])
        compare(f"{name}, 8 documents", found)


def name_encoder(corpus: str, documents: list[list[Passage]], count: int) -> None:
    """A cached vector must not depend on the document that first had its name, so each new name runs alone."""

    def network(encoder: TextEncoder) -> TrainedNames:
        return TrainedNames(encoder, {"max_tokens": 32, "entities": 1})

    earlier, timed = documents[:EARLIER_DOCUMENTS], documents[EARLIER_DOCUMENTS:][:count]
    cached = {passage.name.lower() for passage in chain(*earlier)}
    new = {p.name.lower(): [p] for p in chain(*timed) if p.name.lower() not in cached}
    alone, found = methods(NAME_ENCODER, network, list(new.values())), methods(NAME_ENCODER, network, timed)
    found |= {f"{label}, with a cache of names": alone[label] for label in ("Plain", "ONNX Runtime") if label in alone}
    compare(f"trained-names, {count} documents of {corpus}", found)


def main() -> None:
    warnings.simplefilter("ignore")  # torch has deprecated both its quantisation and this exporter
    data = Path(os.environ["CLUSTERLINK_DATA"])
    index, documents = open_index(data / "kb" / "medic-2012.jsonl.gz"), passages(data / "bc5cdr" / "dev.pubtator")
    print("| Task | Method | ms | Speed | Largest change, in standard deviations |\n" + "|---" * 5 + "|")
    with one_thread(), torch.no_grad():
        dense_candidates(index, documents[:100])
        cross_encoders(index, documents)
        context_encoders(documents)
        name_encoder("BC5CDR", documents, 20)
        name_encoder("MedMentions", passages(data / "streams" / "medmentions-train.jsonl"), 5)


if __name__ == "__main__":
    main()
