"""Clustering-based entity linking and streaming coreference for spaCy.

The names exported here, the registered components and the commands are public. Submodules are private.
"""

from . import extensions
from .about import __version__
from .datasets import link_dataset
from .errors import ClusterlinkError
from .kb.entity import Entity
from .kb.knowledge_base import KnowledgeBase

# Importing registers the factories where the entry points are not installed.
from .pipeline import (  # noqa: F401
    abbreviation_finder,
    cluster_linker,
    cross_encoder_scorer,
    dense_candidates,
    mention_encoder,
    mention_finder,
    streaming_coref,
    tfidf_candidates,
)
from .training import gold  # noqa: F401

extensions.register()

__all__ = ["ClusterlinkError", "Entity", "KnowledgeBase", "__version__", "link_dataset"]
