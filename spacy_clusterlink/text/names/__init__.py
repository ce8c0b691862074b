"""The conventions of proper names, which the linker and the stream share."""

from .amounts import is_date_or_amount
from .characters import punctuated
from .comparison import Comparison, compare
from .completion import completed_names
from .lookups import other_names
from .parsing import is_plain

__all__ = ["Comparison", "compare", "completed_names", "is_date_or_amount", "is_plain", "other_names", "punctuated"]
