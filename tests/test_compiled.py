from importlib.util import module_from_spec, spec_from_file_location

import numpy as np
import pytest

from spacy_clusterlink.kb.search.scratch import slot

KERNEL = """
from spacy_clusterlink.compiled import compiled

@compiled
def scaled(x):
    return FACTOR * x
"""


def test_a_changed_constant_or_a_damaged_cache_is_compiled_again(tmp_path):
    (source := tmp_path / "kernel.py").write_text(KERNEL)

    def run(factor):
        module = module_from_spec(spec_from_file_location("kernel", source))
        module.__spec__.loader.exec_module(module)
        module.FACTOR, scaled = factor, module.scaled
        return scaled(5), bool(scaled._for_python.stats.cache_hits)

    assert [run(2), run(2), run(3)] == [(10, False), (10, True), (15, False)]
    for file in tmp_path.rglob("*.nbc"):
        file.write_bytes(b"")
    assert [run(2), run(2)] == [(10, False), (10, True)]


def test_a_full_hash_table_raises_and_does_not_loop():
    with pytest.raises(IndexError):
        slot(np.arange(1, 17), 99)
