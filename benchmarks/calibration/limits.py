"""What is known of each coefficient before any fitting.

Features overlap, so a free fit gives some a senseless sign that would not carry over to other KBs. A feature is
evidence for a link unless it is listed here.
"""

from math import inf

EVIDENCE_AGAINST = {
    "name_words_missed", "name_rarest_missed", "query_marker_missed", "name_marker_missed", "markers_conflict",
    "acronym_inexact", "short_other_case", "unexpanded", "part", "core", "chemical", "split", "respelled_form",
    "negation_differs", "only_modifiers", "query_rarest_missed", "word_swapped",
    "restated", "is_note", "clipped", "transliterated", "conflicts", "other_legal_form",
    "signs_differ", "name_words_absent", "extends_rival", "opposite", "date_or_amount", "code_differs",
    "certain_of_another", "acronym_certain_of_another", "shortens_others_too",
    "few_initials", "completed_main_name", "vague_confidence", "proper_name_says_more",
    "name_says_more", "mention_says_more", "inexact_repeats", "proper_names_differ", "inexact_proper",
    "meant_by_nested",
}  # fmt: skip
EITHER_WAY = {
    "bias", "acronym", "one_word", "name_rarest_word", "entity_brevity", "shortens", "lengthens", "clear_confidence",
    "dense_best_name", "citations", "cited", "name_is_longer", "query_is_longer", "by_initial", "by_acronym",
    "initials", "within_namesake", "within_namesake_if_popular", "namesakes",
    "only_word_missed", "contested", "share", "inexact", "exact_alias",
}  # fmt: skip

# Limits for what the labelled data cannot show: a least value if positive, a greatest if negative.
CHOICE = {
    # It seldom quotes a long alias, or has names that differ only in form. Such a name should link to its entity.
    "exact_as_a_whole": 2.0,
    "same_letters": 1.5,
    "exact_part": 1.5,
    "acronym_same_case": 2.0,
    "same_case": 1.0,
    "same_signs": 1.5,
    "signs_differ": -1.5,
    "negation_differs": -2.0,
    "opposite": -1.0,
    "conflicts": -1.0,
    "other_legal_form": -2.0,
    # Its namesakes are mostly one concept listed twice, which no context could tell apart.
    "fit_among_namesakes": 4.0,
    "firm_fit_among_namesakes": 2.0,
    "within_next_mention": 10.0,
    "relative_of_namesake": 0.5,
    # Only one corpus has popularity, which is a prior by definition.
    "popularity": 1.0,
    "popularity_among_namesakes": 0.3,
}
# Its KBs rarely lack a name while holding its opposite, its relative or its modifier ("colon" for "colon cancer").
PRESENCE = {
    "negation_differs": -3.0,
    "only_modifiers": -1.5,
    "opposite": -3.0,
    "conflicts": -4.0,
    "other_legal_form": -3.0,
    "word_swapped": -4.0,
    "only_word_missed": -2.0,  # "nilotinib" is not "imatinib"
    "date_or_amount": -5.0,  # and it marks no dates
}
COREFERENCE = {
    "points_back": 1.75,  # it labels few phrases such as "the dystrophy"
    "few_initials": -1.0,  # and few acronyms that its KBs lack
    "all_initials": 2.0,  # or that they list for another entity than the text's
}
# It has few new proper names beside a known one: "North Korea" and "South Korea", "New York Times" and "New York".
LINK = {"proper_names_differ": -0.2, "inexact_proper": -0.4}


def bounds(name: str, limits: dict[str, float]) -> tuple[float, float]:
    if name in limits:
        return (limits[name], inf) if limits[name] > 0 else (-inf, limits[name])
    return (-inf, inf) if name in EITHER_WAY else (-inf, 0) if name in EVIDENCE_AGAINST else (0, inf)
