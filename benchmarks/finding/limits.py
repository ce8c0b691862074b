"""What is known of each of the finder's weights before any fitting.

Features overlap, so a free fit gives some a senseless sign that would not carry over to other fields.
"""

from math import inf

AGAINST = set(
    """
    inexact rival_names namesakes stands_for_several common_word_for_name alias one_word_alias unlike_main_name
    part_of_main_name common_alias acronym_alias common_word common_words everyday_word everyday_words stop_words
    generic_word month_or_day amount one_letter two_letters three_letters kb_has_ordinary_words
    kb_has_many_ordinary_words one_of_many_ordinary_words acronym_in_other_case symbol_in_other_case
    common_word_for_acronym acronym_inflected punctuation_added commoner_than_name word_for_nonword inflected
    inflected_word respelled_number in_another_form function_word_added light_word_added turned turned_and_cut_short
    reordered number_moved derived distance guessed_share opposite misspelt misspelt_word misspelt_short word_left_out
    left_out_marker left_out_technical others_need_the_word left_one_word interrupted words_put_in conjunct
    conjunct_without_twin conjunct_far conjunct_by_comma lower_case_and_common case_unknown_and_common
    opens_sentence_and_common shouted_and_common opens_sentence_and_ordinary capitalised_and_ordinary
    case_unknown_and_ordinary in_capitals_and_common lower_case_elsewhere after_anti after_number joined_to_last_word
    after_capital after_title ends_longer_name joined_to_number before_number before_capital before_common_capital
    before_place_word long_form_says_more long_form_left_over short_form_not_spelled short_form_of_one_letter
    defined_otherwise defined_as_another part_is_common part_of_term points_back_common
    """.split()  # noqa: SIM905
)
FOR = set(
    """
    small_kb popularity great_popularity acronym_among_symbols derived_as_in_kb long_form_is_mention defined_as_it
    defined_alike full_name_is_mention named_otherwise acronym_named_otherwise named_exactly_elsewhere parent_named
    child_named sibling_named beside_relative in_a_list surer_elsewhere among_mentions acronym_among_mentions
    acronym_in_text_without_capitals left_out_optional long_word
    """.split()  # noqa: SIM905
)

# For what the labelled text cannot show, the least and the greatest weight.
BOTH = {
    "capitalised": (0.0, 0.0),  # the other cases are weighed against it
    # It has few addresses, quantities that look like names, or negations within a name.
    "in_address": (-inf, -12.0),
    "amount": (-inf, -6.0),
    "unit_after_number": (-inf, -2.0),
    "after_non": (-inf, -8.0),
    "put_in_negation": (-inf, -4.0),
    "opposite": (-inf, -4.0),
    "ends_in_article": (-inf, -6.0),
    "holds_its_abbreviation": (-inf, -6.0),
    "capitalised_classical_plural": (-inf, -5.0),
    "brand_in_lower_case": (-inf, -4.0),
    "shouted_word": (-inf, -2.0),
    "common_word_for_acronym": (-inf, -2.0),
    "generic_word": (-inf, -1.0),
    "without_note": (-0.8, 0.0),
    "ending_of_state_lost": (-inf, -3.0),
    "left_out_head": (-inf, -2.0),
    "comma_added": (-inf, -4.0),
    "ordinary_before_article": (-inf, -1.5),
    "used_as_verb": (-inf, -5.5),
    "half_of_compound": (-1.0, inf),
    "derived_participle": (0.8, inf),
    "small_kb_and_rare_word_left_out": (0.6, inf),
    "code_ends_name": (0.5, inf),
    "everyday_word_for_capitalised_name": (-inf, -3.0),
    "head_moved": (-inf, -4.5),
    # It labels few phrases such as "the dystrophy".
    "points_back_to_kind": (0.8, inf),
    "points_back_common": (-inf, -1.5),
    # Nested names are weighed after the fit. Of those with this feature in gscplus's dev split, hardly any is right.
    "head_is_no_ancestor": (-inf, -3.5),
    # It is all in English.
    "reordered_in_other_language": (-inf, -2.0),
    "within_a_word": (-inf, -8.0),
    "proper_name_in_another_form": (-inf, -6.0),
}
TERM = {
    "name_before_comma": (-inf, -4.0),  # "Pain, Chest" is no "Phoenix, Arizona"
    **dict.fromkeys(("opens_sentence_and_common", "case_unknown_and_common"), (-0.6, 0.0)),
}
# Its proper names are nearly all of places, in one large KB.
PROPER = {
    "lower_case": (-inf, -4.5),
    "kb_has_ordinary_words": (0.0, 0.0),
    "small_kb": (0.0, 1.0),
    "opens_sentence": (-inf, 0.0),
    "has_definition": (0.0, 0.0),
    "word_of_many_names": (-2.0, 0.0),
    "class_of_things": (0.0, 0.0),
    "class_of_disorders": (0.0, 0.0),
    "small_kb_and_inexact": (-0.7, 0.0),
    "full_name_is_mention": (0.3, inf),
    "part_is_common": (-0.5, 0.0),
    "acronym_spells_main_name": (3.5, inf),
    "acronym_is_well_known": (0.0, inf),
    "name_without_its_kind": (-0.5, inf),
    "most_words_of_name": (-1.5, inf),
    "shouted_and_ordinary": (-inf, -2.0),
    "surname": (1.1, inf),
    "ends_longer_name": (-inf, -4.2),
    "first_word_again": (-0.3, inf),
    "inflected": (-inf, -2.5),
    "turned": (-inf, -2.5),
    "reordered": (-inf, -2.5),
    "month_or_day": (-inf, -3.5),
    "before_place_word": (-inf, -3.8),
    "after_another_first_name": (-inf, -3.5),
    "opens_sentence_and_ordinary": (-inf, -1.6),
    # A famous name is a common word too, and most KBs give no popularity to show it.
    **dict.fromkeys(
        ("opens_sentence_and_common", "case_unknown_and_common", "capitalised_and_common", "shouted_and_common"),
        (-0.3, 0.0),
    ),
    **dict.fromkeys(("common_word", "very_common_word"), (0.0, 0.0)),
    "lower_case_and_common": (-inf, -1.5),
}


def named() -> list[str]:
    """The features that have a weight even if no example has them."""
    return [*BOTH, *TERM, *PROPER]


def bounds(name: str, is_proper: bool) -> tuple[float, float]:
    sign = (-inf, 0.0) if name in AGAINST else (0.0, inf) if name in FOR else (-inf, inf)
    return (PROPER if is_proper else TERM).get(name) or BOTH.get(name) or sign
