"""Everyday English words that KBs also hold as trade names, gene symbols and scraps of longer names.

The list is model-written from general English. It leaves out words such as "cancer" and "water", which
usually mean the entity, and stop words, which come from the pipeline's language. Frequency cannot stand in for it:
to wordfreq, "pain" and "water" are as common as "included" and "control".
"""

from functools import lru_cache

from .language import Language
from .normalize import content_words, word_key

_RARER_NOUN, _RARER_VERB = 1.2, 2.2  # the most that a form's Zipf frequency may lie below its word's

_WORDS = """
able accept access account achieve act action active add address advance advantage affect age agent agree aid aim
allow answer appear apply approach area arm arrive art ask assess assist attack attempt available average avoid
bad balance ball band bank bar base basic bear beat bed begin believe benefit best better big bill bit black block
blue board body bold book boost boss box boy break brief bright bring broad brown build business buy camp cap car
card care carry case cast cat catch cause center central certain chair challenge champion chance change charge
check chief child chip choice choose city claim class classic clean clear clock close club code combine come
command common community company compare complete complex concern condition confirm consider contact contain
continue contrast control cool copy core correct cost count country course cover create cross current cut cycle
damage dance dark data date day deal decide decline decrease deep degree demand describe design detail detect
determine develop die differ direct discover discuss distance dog door dose double draw dream drive drop dry early
earth ease east easy eat edge effect effort element end enjoy enter equal escape event evidence example exclude
exist expect experience explain express extend extra eye face fact factor fail fair fall family fan far fast fat
father favor feature feed feel field fight figure fill final find fine finish fire firm fit fix flag flat flow fly
focus follow food foot force form forward found frame free fresh friend fun function future gain game gap general
girl glad goal good grade grand great green ground group grow guard guide half hand happen happy hard hat head
health hear help high history hit hold home hope hot hour house human idea image impact important improve include
increase indicate interest involve issue job join joy jump key kid kind king know lack land large late law lay
lead learn leave led left length let letter level lie life lift light like limit line link list listen little live
local lock long look lose loss lot love low main maintain major man manage map mark market mass master match
matter max mean measure medium meet member men merit message met method middle mild mind minor minute miss mix
mode model moment money month morning mother music national natural near need negative net network new news nice
night normal north note notice novel number object observe obtain occur offer office old open order organize
original pace page pair paper parent park party pass past path patient pattern pay peak people perform period
person pet phase pick picture piece pilot place plan plant play plus point poor position positive possible post
power practice prefer prepare present press prevent price prime print problem process produce product profile
program progress project protect protocol prove provide public pull purpose push quality question quick race
radar raise ran range rank rapid rare rate reach read ready real reason receive recent record red reduce refer
region relate release remain remove repeat replace report require research resolve respond response rest result
return reveal review rich ride right ring rise risk road rock role room round rule run safe sample sat save saw
scale school score screen search season seat second section select sell send sense series serve service set
severe shape share sharp shift ship shop short sign signal similar simple single sit site size skill slow small
smart soft solution son sort sound source south space speak special speed spend spot spread spring staff stage
stand standard star start state stay step stop store story straight strain strategy street strike strong
structure study style subject success suggest summer sun supply support sure surface switch system table talk
target task team tell tend term test thing think time tip today total touch town track trade train treat trend
trial true trust try turn type unit value various view visit voice vote wait walk wall want war warm watch wave
way wear week weight west white wide win wind window wish woman word work world write year yellow yes young
"""
# These also name things that a KB may well be about.
_THINGS = """
arm ball bed block book box camp cap car card cast cat chair child city clock club country dog door earth eye face
fall family fat father fire flag fly food foot girl hand hat head health house human kid king lead man mass mother
music paper park pet plant road school ship son spring star strain street sun table town train wall war wind woman
"""
_KEYS = frozenset(content_words(_WORDS))
THINGS = frozenset(content_words(_THINGS))


def is_everyday(word: str) -> bool:
    """Whether a word key is an everyday word, or one with "-ed" or "-ing"."""
    stem = word.removesuffix("ed") if word.endswith("ed") else word.removesuffix("ing")
    return word in _KEYS or (stem != word and len(stem) > 2 and (stem in _KEYS or f"{stem}e" in _KEYS))


@lru_cache(maxsize=10_000)
def is_ordinary(word: str, language: Language) -> bool:
    """Whether an English word takes endings, as "police" and "march" do and "Germany" does not."""
    word = word.casefold()
    if not (language.reads_as_english and (zipf := language.zipf(word))):
        return False
    nouns = [word + "s", word.removesuffix("y") + "ies"]
    nouns += [word[: -len(end)] + e for end in ("s", "ed", "ing") if word.endswith(end) for e in ("", "e")]
    verbs = [word + "ly", word.removesuffix("e") + "ed", word.removesuffix("e") + "ing"]
    for forms, rarer in ((nouns, _RARER_NOUN), (verbs, _RARER_VERB)):
        if any(language.zipf(form) > max(zipf - rarer, 0) for form in forms if len(form) > 3):
            return True
    return word in language.stop_words or is_everyday(word_key(word))
