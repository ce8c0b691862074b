import pytest
from helpers import KB

from spacy_clusterlink import Linker


@pytest.mark.parametrize("unit", ["a1", "ab-\nab"])
def test_a_long_run_without_spaces_hides_nothing_after_it(unit):
    (record,) = Linker(KB).link([unit * (40_000 // len(unit)) + " and aspirin"])
    assert record["spans"][-1]["kb_id"] == "X:09"
