"""Everything that needs the `neural` extra."""

import os
import sys


def _use_one_thread() -> None:
    """A forked worker hangs if it enters the thread pool of its parent, whose threads it does not have."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    if faiss := sys.modules.get("faiss"):
        faiss.omp_set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_use_one_thread)
