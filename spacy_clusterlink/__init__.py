"""Clustering-based entity linking and streaming coreference for spaCy.

The names exported here, the registered components and the commands are public. Submodules are private.
"""

from . import extensions
from .about import __version__
from .entity import Entity
from .errors import ClusterlinkError
from .kb.knowledge_base import KnowledgeBase
from .linking.entity_affinity import Ranking
from .linking.linker import Linker

# Importing registers the factories where the entry points are not installed.
from .pipeline import (  # noqa: F401
    abbreviation_finder,
    cluster_linker,
    corpus,
    cross_encoder_scorer,
    dense_candidates,
    label_learner,
    mention_encoder,
    mention_finder,
    mention_tagger,
    negation_detector,
    streaming_coref,
    tfidf_candidates,
)
from .pipeline.learn_pipeline import learn_pipeline
from .pipeline.to_record import to_record
from .run.link_dataset import link_dataset
from .types import Mention

extensions.register()

__all__ = [
    "ClusterlinkError",
    "Entity",
    "KnowledgeBase",
    "Linker",
    "Mention",
    "Ranking",
    "__version__",
    "learn_pipeline",
    "link_dataset",
    "to_record",
]
