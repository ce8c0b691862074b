"""The attributes that the components set, stored as plain data so that `DocBin` and JSON can hold them.

Values sit under spaCy's own keys for extensions. scispaCy registers three of the same names, and whichever
registration is in force then reads the same values.
"""

from . import abbreviations, links
from .links import store_merges
from .storage import store, stored, stored_at

__all__ = ["register", "store", "store_merges", "stored", "stored_at"]


def register() -> None:
    links.register()
    abbreviations.register()
