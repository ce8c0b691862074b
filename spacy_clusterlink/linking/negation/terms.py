"""What each language adds to negspacy's terms, and what it drops from them."""

from typing import NamedTuple


class Terms(NamedTuple):
    termset: str  # negspacy's name for the language's lists
    added: dict[str, frozenset[str]]  # by the name of the list
    dropped: frozenset[str]
    answers: frozenset[str]  # each denies a field whose whole value it is
    lead_ins: frozenset[str]  # words with one of these before a colon are no field's name
    adjectives: frozenset[str]  # these negate what precedes only if they describe no later word, as in "free air"
    singular_verbs: frozenset[str]  # before a cue, these show that its subject is no list
    plural_verbs: frozenset[str]
    conjunctions: frozenset[str]


def _listed(phrases: str) -> frozenset[str]:
    return frozenset(phrases.split("|"))


_ENGLISH = Terms(
    "en_clinical",
    added={
        "preceding_negations": _listed("deny|neither|nor|none|w/o|neg for|-ve for|hasn't|haven't|hadn't"),
        "following_negations": _listed(
            "absent|negative|denied|resolved|ruled out|excluded|not seen|not present|not identified|not noted|"
            "not observed|not found|not detected|not visualized|not appreciated|not demonstrated"
        ),
        "pseudo_negations": _listed(
            "+ve for|reports of|be ruled out|be excluded|cannot be ruled out|cannot be excluded|not be ruled out|"
            "not be excluded|not excluded|not been excluded|not exclude|cannot exclude|cannot rule out|can't exclude|"
            "can't rule out|not resolved|not yet resolved|partially resolved|nearly resolved|no improvement|no relief|"
            "with or without|with and without"
        ),
        "termination": _listed(
            "positive for|who|presents|presented|complains|reports|endorses|admits|because|due to|despite|"
            "and he|and she"
        ),
    },
    dropped=_listed(
        # These leave a finding open.
        "rule out|rule him out|rule her out|rule patient out|rule the patient out|r/o|ro|evaluate for|versus|"
        # "The pain was not relieved" does not deny the pain, and "no further bleeding" does deny bleeding.
        "was not|were not|no further|without further|without any further"
    ),
    answers=_listed("no|none|nil|never|absent|negative|neg|denied|denies"),
    lead_ins=_listed("following|including|include|follows|as|of|for|any|or|nor"),
    adjectives=_listed("free|absent|negative|denied"),
    singular_verbs=_listed("is|was|has"),
    plural_verbs=_listed("are|were|have"),
    conjunctions=_listed("and|with"),
)
_SPANISH = Terms(
    "es_clinical",
    added={"preceding_negations": _listed("ni")},
    dropped=frozenset(),
    answers=_listed("no|ninguno|ninguna|nunca|ausente|ausentes|negativo|negativa|niega"),
    lead_ins=_listed("siguiente|siguientes|como|de|para|o|ni"),
    adjectives=_listed("libre"),
    singular_verbs=_listed("es|fue|está|ha"),
    plural_verbs=_listed("son|fueron|están|han"),
    conjunctions=_listed("y|con"),
)

TERMS = {"en": _ENGLISH, "es": _SPANISH}
