"""On PYTHONPATH, this hides the `neural` extra. That tests the base install, and saves seconds on every start."""

import sys
from importlib.metadata import Distribution

sys.modules.update(dict.fromkeys(("torch", "faiss", "transformers", "spacy_transformers")))
_entry_points = Distribution.entry_points.fget
Distribution.entry_points = property(
    lambda self: [each for each in _entry_points(self) if not each.value.startswith("spacy_transformers")]
)
