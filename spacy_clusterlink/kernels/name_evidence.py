"""Lexical evidence that a query means an entity: the features of the entity's name that fits best.

To add a feature, give `NameFeatures` a field and set it in `describe_name` or `describe_entity`.
"""

import cython
import numpy as np
from cython.cimports.libc.math import INFINITY, logf, sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    Bytes,
    FloatBuffer,
    Floats,
    Ints,
    LongBuffer,
    Longs,
    check_span,
    float32,
    int32,
    int64,
    prefetch,
    table_size,
    uint8,
    uint32,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked
from cython.cimports.spacy_clusterlink.kernels.tables import (
    ALIKE,
    MISSPELT,
    NameTables,
    Reading,
    Readings,
    Related,
    Word,
    WordTables,
)
from cython.cimports.spacy_clusterlink.kernels.word_facts import Products, WordFacts

from ..types import Array

# All must be floats, because a row of them is also read as an array.
NameFeatures = cython.struct(
    cosine=float32,
    cosine_cubed=float32,
    name_covered=float32,
    both_covered=float32,
    through_synonyms=float32,
    name_words_missed=float32,
    query_optional=float32,
    name_optional=float32,
    query_marker_missed=float32,
    name_marker_missed=float32,
    markers_conflict=float32,
    name_rarest_word=float32,
    name_rarest_missed=float32,
    negation_differs=float32,
    only_modifiers=float32,
    exact=float32,
    same_letters=float32,
    qualified=float32,
    exact_canonical=float32,
    exact_in_other_order=float32,
    one_word=float32,
    acronym=float32,
    acronym_same_case=float32,
    acronym_inexact=float32,
    short_other_case=float32,
    canonical=float32,
    entity_covers_query=float32,
    entity_cosine=float32,
    entity_mean_agreement=float32,
    entity_names=float32,
    entity_brevity=float32,
    unexpanded=float32,
    part=float32,
    core=float32,
    chemical=float32,
    split=float32,
    exact_as_a_whole=float32,
    exact_part=float32,
    respelled_form=float32,
    same_case=float32,
    query_rarest_missed=float32,
    word_swapped=float32,
    shared_weight=float32,
    name_is_longer=float32,
    query_is_longer=float32,
    only_word_missed=float32,
    name_words_absent=float32,
    by_initial=float32,
    by_acronym=float32,
    entity_votes=float32,
    main_name_cosine=float32,
)
_BLANK = cython.declare(NameFeatures)
NAME_FEATURES: tuple[str, ...] = tuple(cython.cast(dict, _BLANK))

# One text of a query.
Form = cython.struct(
    initials=uint64,  # the letters of a word that may stand for several, the first in the lowest byte; or 0
    initials_hash=uint64,  # of that word
    written=uint32,  # this and the next two are checksums, as in `Spelling`
    letters=uint32,
    in_capitals=uint32,
    number=uint32,
    is_acronym=uint8,
    is_short=uint8,
    is_lower=uint8,
    is_whole=uint8,
    is_unexpanded=uint8,
    is_part=uint8,
    is_core=uint8,
    is_chemical=uint8,
    is_respelled=uint8,
)
_BLANK_FORM = cython.declare(Form)
_FORM_TYPES = {"is": np.uint8, "initials": np.uint64}
FORM = np.dtype(
    [(name, _FORM_TYPES.get(name.split("_")[0], np.uint32)) for name in cython.cast(dict, _BLANK_FORM)], align=True
)

Shortlisted = cython.struct(entity=int32, name=int32, form=int32)
SHORTLISTED = np.dtype([("entity", np.int32), ("name", np.int32), ("form", np.int32)])

# A word of a name, as one reading sees it.
NameWord = cython.struct(
    hash=uint64,
    number=int64,  # or -1 in an empty line of the memo
    related=int64,  # where its row of closeness starts, or -1
    product=float32,
    weight=float32,
    missing=float32,
    optional=float32,
    is_marker=float32,
    is_negation=cython.bint,
    initial=uint8,
)
# A word of the reading, and how well the name and any of the entity's names match it.
QueryWord = cython.struct(
    weight=float32,
    share=float32,
    optional=float32,
    is_marker=float32,
    matched=float32,
    by_spelling=float32,
    in_entity=float32,
)
# How a name's words match the reading's.
Match = cython.struct(
    key=uint64,
    is_negated=cython.bint,
    product=float32,
    weight=float32,
    missed=float32,
    missed_weight=float32,
    missed_optional=float32,
    most_missed=float32,
    rarest=float32,
    rarest_missed=float32,
    marker_missed=float32,
    head_matched=float32,
    absent=float32,  # words of the name that nothing in the reading relates to
    query_most_missed=float32,
    query_telling_missed=float32,
    telling_missed=float32,
    query_rarest_missed=float32,
    shared_weight=float32,
    initials=int64,  # how many of the name's words the reading gives by their initials
    covered=cython.double,
    through_synonyms=cython.double,
    query_optional=cython.double,
    query_markers_missed=cython.double,
)
_NO_MATCH = cython.declare(Match)
# What the names of an entity that were weighed have together.
Summary = cython.struct(
    votes=cython.double,
    main_cosine=cython.double,
    names=int64,
    best_cosine=cython.double,
    agreement=cython.double,
    fewest_words=int64,
)

MOST_WORDS = 400  # in a reading: the length of `_Weigher.query_words`
_MEMO_LINES = cython.declare(int64, 1024)  # the length of `_Weigher.memo`
_SHORTLIST = cython.declare(int64, 16)  # entities whose names fit worse than these are not weighed against the document
_FIRST_FEW = cython.declare(int64, 6)

_SHORT_NAME = cython.declare(int64, 4)  # words. In a longer one, another word need not mean another entity.
_MATCHED = cython.declare(cython.double, 0.3)  # a word that misses less than this is present in some form


@cython.final
@cython.cclass
class Candidates:
    """Each query's entities, from its place in `offsets`. A favoured one is shortlisted however badly its names fit.

    `priors` are added to the logits that choose the shortlist.
    `names` holds each candidate's names to weigh, from its place in `name_offsets`. Where it has none, all are weighed.
    """

    offsets: Longs
    entities: Ints
    is_favoured: Bytes
    priors: Floats
    name_offsets: Longs
    names: Ints

    def __init__(
        self, offsets: Array, entities: Array, is_favoured: Array, priors: Array, name_offsets: Array, names: Array
    ) -> None:
        self.offsets, self.entities, self.is_favoured, self.priors = offsets, entities, is_favoured, priors
        self.name_offsets, self.names = name_offsets, names


def shortlist_by_name(
    facts: WordFacts,
    names: NameTables,
    readings: Readings,
    forms: cython.const[Form][::1],
    candidates: Candidates,
    choice: Floats,
    reach: float,
) -> tuple[Array, Array, Array]:
    """Where each query's shortlist starts, the `SHORTLISTED` records, and their rows of features.

    `choice` weighs a row, to choose an entity's best name and the best entities. Past the first few, an entity is
    left out if its logit is further than `reach` below the best.
    """
    weigher = _Weigher(facts, names, readings, candidates, choice)
    offsets = np.zeros(len(candidates.offsets), np.int64)
    kept: LongBuffer = np.empty(len(candidates.entities), np.int64)
    count: int64 = 0
    best: float = 0.0
    ranks = Ranks()
    for query in range(len(candidates.offsets) - 1):
        first, end = candidates.offsets[query], candidates.offsets[query + 1]
        for reading in range(readings.offsets[query], readings.offsets[query + 1]):
            weigher.read(reading, forms[readings.starts[reading].text], end - first)
            weigher.weigh(first, end, reading == readings.offsets[query])
        ranks.size = 0
        if readings.offsets[query] < readings.offsets[query + 1]:
            for candidate in range(first, end):
                ranks.append(ranked(weigher.logits[candidate] + candidates.priors[candidate], candidate))
        ranks.sort()
        for place in range(ranks.size):
            candidate = item_of(ranks.values[place])
            logit: float = weigher.logits[candidate] + candidates.priors[candidate]
            best = best if place else logit
            is_near: cython.bint = place < _FIRST_FEW or (place < _SHORTLIST and logit > best - reach)
            # However many entities share the name, the document gets to choose among them all.
            if is_near or weigher.row_of(candidate).exact or candidates.is_favoured[candidate]:
                kept[count] = candidate
                count += 1
        offsets[query + 1] = count
    places = kept.base[:count]
    return offsets, weigher.best.base.take(places), weigher.rows.base.take(places, axis=0)


@cython.final
@cython.cclass
class _Weigher:
    words: WordTables
    facts: WordFacts
    names: NameTables
    readings: Readings
    candidates: Candidates
    choice: NameFeatures

    # For each candidate, under the reading that fits it best:
    best: Shortlisted[::1]
    logits: FloatBuffer
    rows: float32[:, ::1]

    # Of one reading:
    form: Form
    is_split: cython.bint
    query: cython.const[Word][::1]
    query_words: QueryWord[400]
    query_key: uint64
    numbers: int64
    is_negated: cython.bint
    has_telling_head: cython.bint
    initials_at: int64  # the position of the form's initials among the words, or -1
    vector: Products
    related: Numbering
    closeness: FloatBuffer  # for each related word, to each word of the reading
    is_by_spelling: FloatBuffer  # and whether that is as a form of the same word
    memo: NameWord[1024]
    memo_mask: int64

    def __init__(
        self, facts: WordFacts, names: NameTables, readings: Readings, candidates: Candidates, choice: Floats
    ) -> None:
        self.words, self.facts, self.names = facts.words, facts, names
        self.readings, self.candidates = readings, candidates
        for at in range(_width()):
            cython.cast(cython.p_float, cython.address(self.choice))[at] = choice[at]
        count = len(candidates.entities)
        self.best, self.logits = np.empty(count, SHORTLISTED), np.empty(count, np.float32)
        self.rows = np.empty((count, _width()), np.float32)
        self.vector, self.related = Products(facts), Numbering()
        self.closeness, self.is_by_spelling = np.empty((2, 1024), np.float32)

    @cython.cfunc
    @cython.inline
    def describe_name(self, row: cython.pointer[NameFeatures], name: int64, is_canonical: cython.bint) -> cython.int:
        match: Match = self.match(name)
        form: Form = self.form
        written: uint32 = self.names.spellings[name, 0]
        same_case: cython.bint = written == form.written
        same_letters: cython.bint = self.names.spellings[name, 1] == form.letters
        same_words: cython.bint = match.key == self.query_key
        has_several_words: cython.bint = len(self.query) > 1
        # Words may move, but numbers may not: COL4A6 is not COL6A4.
        shuffled: cython.bint = same_words and self.numbers > 1 and not same_letters and self.is_shuffled(name)
        exact: cython.bint = same_letters or (same_words and not shuffled)
        inexact: cython.bint = not exact
        # The KB's capitals count too: "mm" is a doubtful use of "MM".
        acronym: cython.bint = form.is_acronym or (form.is_short and written == form.in_capitals)

        row.cosine = 1.0 if exact else match.product / self.names.norms[name]
        row.cosine_cubed = row.cosine * row.cosine * row.cosine
        row.name_covered = 1.0 if exact else 1.0 - match.missed_weight / match.weight
        row.both_covered = 1.0 if exact else match.covered * row.name_covered
        row.through_synonyms = inexact * match.through_synonyms
        row.name_words_missed = inexact * logf(1 + match.missed)
        row.query_optional = inexact * match.query_optional
        row.name_optional = inexact * match.missed_optional / match.weight
        row.query_marker_missed = inexact & (shuffled | (match.query_markers_missed > 0.5))
        row.name_marker_missed = inexact & (shuffled | (match.marker_missed > 0.5))
        row.markers_conflict = row.query_marker_missed * row.name_marker_missed
        row.name_rarest_word = match.rarest
        row.name_rarest_missed = inexact * match.rarest_missed
        row.negation_differs = inexact & (match.is_negated != self.is_negated)
        row.only_modifiers = inexact * self.has_telling_head * (1.0 - match.most_missed) * (1.0 - match.head_matched)
        row.exact = exact
        row.same_letters = same_letters
        row.qualified = inexact & (self.names.spellings[name, 2] == form.letters)
        row.exact_canonical = exact & is_canonical
        row.exact_in_other_order = exact & (not same_letters) & has_several_words
        row.one_word = len(self.query) == 1
        row.acronym = acronym
        row.acronym_same_case = acronym & same_case
        row.acronym_inexact = acronym & inexact
        row.short_other_case = form.is_short & form.is_lower & exact & (not same_case)
        row.canonical = row.both_covered * is_canonical
        row.unexpanded = form.is_unexpanded
        row.part = form.is_part
        row.core = form.is_core
        row.chemical = form.is_chemical
        row.split = self.is_split
        row.exact_as_a_whole = exact & (not acronym) & form.is_whole & (not self.is_split)
        row.exact_part = exact & form.is_part & has_several_words
        row.respelled_form = form.is_respelled
        row.same_case = same_case

        query_is_whole: cython.bint = exact or match.query_most_missed < _MATCHED
        name_is_whole: cython.bint = exact or match.most_missed < _MATCHED
        row.query_rarest_missed = inexact * match.query_rarest_missed
        # Each side has a telling word that the other lacks: "acute liver failure" and "acute kidney failure".
        is_short: cython.bint = has_several_words and len(self.query) <= _SHORT_NAME
        row.word_swapped = inexact * is_short * min(match.query_telling_missed, match.telling_missed, 1.0)
        row.shared_weight = inexact * logf(1 + match.shared_weight)
        row.name_is_longer = query_is_whole & (not name_is_whole)
        row.query_is_longer = name_is_whole & (not query_is_whole)
        row.only_word_missed = row.one_word * row.query_rarest_missed
        row.name_words_absent = inexact * logf(1 + match.absent)
        row.by_initial = inexact & (match.initials == 1)
        row.by_acronym = inexact & (match.initials > 1)
        return 0

    @cython.cfunc
    def describe_entity(self, row: cython.pointer[NameFeatures], entity: int64, summary: Summary) -> cython.int:
        for at in range(len(self.query)):
            row.entity_covers_query += self.query_words[at].share * self.query_words[at].in_entity
        row.entity_cosine = summary.best_cosine
        row.entity_mean_agreement = summary.agreement / summary.names
        row.entity_votes = logf(1 + summary.votes)
        row.main_name_cosine = summary.main_cosine
        row.entity_names = logf(self.names.of_entities[entity + 1] - self.names.of_entities[entity])
        row.entity_brevity = 1.0 / summary.fewest_words
        return 0

    @cython.cfunc
    def read(self, reading: int64, form: Form, candidates: int64) -> cython.void:
        """Turn to a reading."""
        start: Reading = self.readings.starts[reading]
        end: Reading = self.readings.starts[reading + 1]
        self.form, self.is_split, self.query = form, start.is_split, self.readings.words[start.words : end.words]
        check_span(1, len(self.query), MOST_WORDS)  # so that positions in `query_words` are safe
        self.vector.fill(self.readings.trigrams, start.trigrams, end.trigrams)
        self.relate(start.related, end.related)
        self.memo_mask = min(table_size(16 * candidates), _MEMO_LINES) - 1
        for at in range(self.memo_mask + 1):
            self.memo[at].number = -1

        self.query_key, self.numbers, self.is_negated, total_weight = 0, 0, False, 0.0
        self.initials_at = -1
        for at in range(len(self.query)):
            word: Word = self.query[at]
            if form.initials and word.hash == form.initials_hash and self.initials_at < 0:
                self.initials_at = at
            self.query_words[at] = QueryWord(
                weight=self.facts.weight(word.number, word.is_generic_head),
                share=0,
                optional=sqrt(self.words.optional[word.number]) if word.number >= 0 else 0.0,
                is_marker=word.is_marker,
                matched=0,
                by_spelling=0,
                in_entity=0,
            )
            total_weight += self.query_words[at].weight
            self.query_key += word.hash
            self.numbers += word.is_number
            self.is_negated |= word.is_negation
        for at in range(len(self.query)):
            self.query_words[at].share = self.query_words[at].weight / total_weight
        head: Word = self.query[len(self.query) - 1]
        self.has_telling_head = len(self.query) > 1 and not head.is_generic_head and not head.is_marker

    @cython.cfunc
    def relate(self, first: int64, end: int64) -> cython.void:
        """Fill in the closeness of the reading's related words, but for those that are only spelled alike."""
        self.related.clear(128)
        for at in range(first, end):
            if self.readings.related[at].relation != ALIKE:
                self.related.add(self.readings.related[at].word)
        size = self.related.size * len(self.query)
        if size > len(self.closeness):
            self.closeness, self.is_by_spelling = np.empty((2, size), np.float32)
        self.closeness[:size] = 0
        self.is_by_spelling[:size] = 0
        for position in range(len(self.query)):
            for at in range(first, first + self.query[position].related):
                related: Related = self.readings.related[at]
                if related.relation != ALIKE:
                    cell = self.related.find(related.word) * len(self.query) + position
                    self.closeness[cell], self.is_by_spelling[cell] = related.closeness, related.relation <= MISSPELT
            first += self.query[position].related

    @cython.cfunc
    def weigh(self, first: int64, end: int64, is_first_reading: cython.bint) -> cython.void:
        """Keep some candidates' best names under this reading, unless an earlier reading fits them better."""
        candidates, of_entities = self.candidates, self.names.of_entities
        if is_first_reading:
            self.prefetch_tables(first, end)
        row: NameFeatures = _BLANK
        for candidate in range(first, end):
            if candidate + 1 < end and candidates.name_offsets[candidate + 1] == candidates.name_offsets[candidate + 2]:
                entity: int64 = candidates.entities[candidate + 1]
                self.facts.prefetch_names(self.names, of_entities[entity], of_entities[entity + 1])
            name = self.best_name(candidate, cython.address(row))
            logit = self.logit(cython.address(row))
            if is_first_reading or logit > self.logits[candidate]:
                self.best[candidate] = Shortlisted(candidates.entities[candidate], name, self.form.number)
                self.logits[candidate] = logit
                self.row_of(candidate)[0] = row

    @cython.cfunc
    def prefetch_tables(self, first: int64, end: int64) -> cython.void:
        """Each pass asks for what the next one reads, so that the waits for memory overlap."""
        names, entities = self.names, self.candidates.entities
        for candidate in range(first, end):
            prefetch(cython.address(names.of_entities[entities[candidate]]))
        for candidate in range(first, end):
            name: int64 = names.of_entities[entities[candidate]]
            prefetch(cython.address(names.word_offsets[name]))
            prefetch(cython.address(names.norms[name]))
            prefetch(cython.address(names.spellings[name, 0]))
        for candidate in range(first, end):
            prefetch(cython.address(names.words[names.word_offsets[names.of_entities[entities[candidate]]]]))

    @cython.cfunc
    def best_name(self, candidate: int64, best_row: cython.pointer[NameFeatures]) -> int64:
        """Also fills in its row."""
        entity: int64 = self.candidates.entities[candidate]
        canonical, start = self.names.of_entities[entity], self.candidates.name_offsets[candidate]
        selected = self.candidates.name_offsets[candidate + 1] - start
        check_span(canonical + 1, self.names.of_entities[entity + 1], len(self.names.norms))
        summary = Summary(0.0, 0.0, selected or self.names.of_entities[entity + 1] - canonical, 0.0, 0.0, 1 << 30)
        for at in range(len(self.query)):
            self.query_words[at].in_entity = 0
        row: NameFeatures = _BLANK
        best_name, best_logit, best_row[0] = canonical, -INFINITY, _BLANK
        for at in range(summary.names):
            name: int64 = self.candidates.names[start + at] if selected else canonical + at
            self.describe_name(cython.address(row), name, name == canonical)
            logit = self.logit(cython.address(row))
            if logit > best_logit:
                best_name, best_logit, best_row[0] = name, logit, row
            summary.best_cosine = max(summary.best_cosine, row.cosine)
            summary.votes += row.cosine_cubed
            if name == canonical:
                summary.main_cosine = row.cosine
            summary.agreement += row.both_covered
            words = self.names.word_offsets[name + 1] - self.names.word_offsets[name]
            summary.fewest_words = min(summary.fewest_words, words)
        self.describe_entity(best_row, entity, summary)
        return best_name

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=True)
    def match(self, name: int64) -> Match:
        match: Match = _NO_MATCH
        first, end = self.names.word_offsets[name], self.names.word_offsets[name + 1]
        spelled: int64 = self.spelled_by_initials(first, end) if self.initials_at >= 0 else -1
        if spelled >= 0:
            match.initials = _length(self.form.initials)
            self.query_words[self.initials_at].matched = self.query_words[self.initials_at].by_spelling = 1
        for item in range(first, end):
            word = self.name_word(item)
            missing: float32 = 0 if spelled <= item < spelled + match.initials else word.missing
            match.key += word.hash
            match.is_negated |= word.is_negation
            match.product += word.product
            match.weight += word.weight
            match.missed += missing
            match.missed_weight += missing * word.weight
            match.missed_optional += missing * word.weight * word.optional
            match.telling_missed += missing * word.weight * (1 - word.optional)
            match.absent += missing == 1
            match.most_missed = max(match.most_missed, missing)
            match.rarest = max(match.rarest, word.weight)
            match.rarest_missed = max(match.rarest_missed, missing * word.weight)
            match.marker_missed = max(match.marker_missed, missing * word.is_marker)
            if word.related >= 0:
                for at in range(len(self.query)):
                    asked = cython.address(self.query_words[at])
                    asked.matched = max(asked.matched, self.closeness[word.related + at])
                    asked.by_spelling = max(asked.by_spelling, self.is_by_spelling[word.related + at])
        match.head_matched = self.query_words[len(self.query) - 1].matched
        for at in range(len(self.query)):
            asked = cython.address(self.query_words[at])
            missing = 1 - asked.matched
            match.covered += asked.share * asked.matched
            match.through_synonyms += asked.share * asked.matched * (1.0 - asked.by_spelling)
            match.query_optional += asked.share * asked.optional * missing
            match.query_markers_missed += asked.is_marker * missing
            match.query_telling_missed += missing * asked.weight * (1 - asked.optional)
            match.query_most_missed = max(match.query_most_missed, missing)
            match.query_rarest_missed = max(match.query_rarest_missed, missing * asked.weight)
            match.shared_weight += asked.matched * asked.weight
            asked.in_entity = max(asked.in_entity, asked.matched)
            asked.matched = asked.by_spelling = 0
        return match

    @cython.cfunc
    def spelled_by_initials(self, first: int64, end: int64) -> int64:
        """The first item of a run of otherwise unmatched words that have the form's initials, or -1."""
        length = _length(self.form.initials)
        # One letter says so little that it must open the name, as it does the form.
        for start in range(first, min(end - length + 1, first + 1 if length == 1 else end)):
            for at in range(length):
                word = self.name_word(start + at)
                if word.missing < _MATCHED or word.initial != (self.form.initials >> (8 * at)) & 255:
                    break
            else:
                return start
        return -1

    @cython.cfunc
    @cython.inline
    def name_word(self, item: int64) -> cython.pointer[NameWord]:
        number: int64 = self.names.words[item]
        word = cython.address(self.memo[number & self.memo_mask])
        if word.number != number or number < 0:
            self.look_up(number, word)
        return word

    @cython.cfunc
    def look_up(self, number: int64, word: cython.pointer[NameWord]) -> cython.int:
        facts = self.facts.of(number)
        word.number, word.hash, word.optional, word.weight = number, facts.hash, facts.optional, facts.weight
        word.is_marker, word.is_negation, word.initial = facts.is_marker, facts.is_negation, facts.opening & 255
        word.product = self.vector.product(facts) / self.vector.norm
        word.related, word.missing = self.related.find(number), 1
        if word.related >= 0:
            word.related *= len(self.query)
            for at in range(word.related, word.related + len(self.query)):
                word.missing = min(word.missing, 1 - self.closeness[at])
        return 0

    @cython.cfunc
    def is_shuffled(self, name: int64) -> cython.bint:
        """Whether a name with the query's words has its numbers in another order."""
        expected: int64 = 0
        for item in range(self.names.word_offsets[name], self.names.word_offsets[name + 1]):
            for at in range(len(self.query)):
                if self.query[at].is_number and self.query[at].number == self.names.words[item]:
                    while not self.query[expected].is_number:
                        expected += 1
                    if self.query[expected].number != self.names.words[item]:
                        return True
                    expected += 1
                    break
        return False

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def logit(self, row: cython.pointer[NameFeatures]) -> float32:
        weights, values = cython.cast(cython.p_float, cython.address(self.choice)), cython.cast(cython.p_float, row)
        sums: float32[4] = [0, 0, 0, 0]  # which do not wait for each other
        for group in range(_width() // 4):
            for lane in range(4):
                sums[lane] += weights[4 * group + lane] * values[4 * group + lane]
        for at in range(_width() - _width() % 4, _width()):
            sums[at % 4] += weights[at] * values[at]
        return (sums[0] + sums[1]) + (sums[2] + sums[3])

    @cython.cfunc
    def row_of(self, candidate: int64) -> cython.pointer[NameFeatures]:
        return cython.cast(cython.pointer[NameFeatures], cython.address(self.rows[candidate, 0]))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _width() -> int64:
    return cython.sizeof(NameFeatures) // cython.sizeof(float32)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _length(initials: uint64) -> int64:
    length: int64 = 0
    while initials:
        length, initials = length + 1, initials >> 8
    return length
