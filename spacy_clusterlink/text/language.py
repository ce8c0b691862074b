"""A text's language. It acts when a query is read, so one index serves every language."""

import re
from functools import cache, cached_property
from typing import Any

from spacy.util import get_lang_class

from ..errors import ClusterlinkError


class Language:
    """Get one from `language`. Its parts load when they are first used."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __reduce__(self) -> tuple[Any, ...]:
        return language, (self.code,)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return frozenset(get_lang_class(self.code).Defaults.stop_words)


@cache
def language(code: str) -> Language:
    """The language with any code that spaCy knows, in any case, and with or without a region: "de", "DEU", "de-CH"."""
    if code == "en":
        return Language(code)
    bare = re.split("[-_.]", str(code).strip().lower())[0]
    for known in (str(code), bare):
        try:
            own = get_lang_class(known).lang or known
        except (ImportError, AttributeError):  # the second from a module of spacy.lang that is no language
            continue
        return Language(own) if own == code else language(own)
    raise ClusterlinkError(
        f"spaCy knows no language with the code {code!r}. Give a code such as en, de or ru "
        "(see https://spacy.io/usage/models#languages), or xx for any other language."
    )
