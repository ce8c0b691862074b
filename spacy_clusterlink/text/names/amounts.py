"""Tell dates and amounts from names. The lists are model-written."""

import re

from .characters import punctuated


def _set(words: str) -> frozenset[str]:
    return frozenset(punctuated(words).split())


_MONTHS = _set(
    "january february march april may june july august september october november december "
    "jan feb mar apr jun jul aug sep sept oct nov dec januar februar märz mai juni juli oktober dezember "
    "janvier février mars avril juin juillet août septembre octobre novembre décembre "
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre "
    "gennaio febbraio aprile maggio giugno luglio settembre ottobre dicembre januari februari maart mei augustus "
    "janeiro fevereiro março maio junho julho setembro outubro novembro dezembro "
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря"
)
_DAYS = _set("monday tuesday wednesday thursday friday saturday sunday")
_COUNTS = _set(
    "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty seventy "
    "eighty ninety half"
)
_SCALES = _set(
    "hundred thousand million billion trillion millions billions dozen mln bln bn mn mio mrd millionen milliarden "
    "milliard milliards millones milioni miliardi тыс млн млрд"
)
_UNITS = _set(
    "% percent per cent pct prozent dollar dollars dlrs euro euros pound pounds cents cts pence yen yuan francs rupees "
    "usd eur gbp chf jpy рублей руб долларов second seconds minute minutes hour hours day days week weeks month months "
    "year years century jahre jahren tage ans jours años días год года году лет metres meters kilometres kilometers "
    "mile miles feet inches acres hectares grams kilograms tons tonnes litres liters barrels degrees uhr 年 月 日"
)
# In another case these are names: "3M", "5G", "5 HT".
_SYMBOLS = _set(
    "mg g kg µg ug mcg ng ml mL l L dl dL µl mm cm m km nm µm mmol mol mM µM nM mmHg IU kDa bp kb Hz kHz MHz GHz kW MW "
    "kWh KB MB GB TB mph ft lb lbs oz h hr hrs min s sec ms am pm AM PM BC AD BCE ° st nd rd th er"
)
_JOINERS = _set("of the to and about nearly early mid late de del le от по")
_TOKEN = re.compile(r"\d+(?:[.,:/]\d+)*|[^\W\d_]+|[^\s.,/~()-]")
_CURRENCY = re.compile(r"(?:\b(?:US|[ACS]|HK|NZ))?[$€£¥₹₽]")
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"\d+(?:\.\d+){3,}|\d{2,7}-\d\d-\d|\d+[a-z]?-\d+[a-z]|\d+[gls]")  # an enzyme, a CAS number, "16s"
_PERIOD = re.compile(r"(?:\d\d)?\d0'?s|Q[1-4] \d{4}")
_MAX_LENGTH = 60


def is_date_or_amount(text: str) -> bool:
    """Whether the text is a number with nothing but months, units and the like: "April 11", "$5", "25 mg"."""
    first_word = text.partition(" ")[0].partition("-")[0]
    if len(text) > _MAX_LENGTH or not (_DIGIT.search(text) or first_word.lower() in _COUNTS):
        return False
    text = punctuated(text).replace("° C", "°").replace("° F", "°").replace("a.m", "am").replace("p.m", "pm")
    if _PERIOD.fullmatch(text.removeprefix("the ")):
        return True
    if _CODE.fullmatch(text):
        return False
    text, currencies = _CURRENCY.subn(" ", text)
    tokens = _TOKEN.findall(text)
    has_digits = any(token[0].isdigit() for token in tokens)
    if not has_digits and (not text[1:].islower() or tokens[-1].lower() not in _SCALES | _UNITS):
        return False  # "Seven Days" and "Twenty One" are titles
    has_number = False
    for token in tokens:
        word = token.lower()
        if word[0].isdigit() or (word in _COUNTS and not has_digits):
            has_number = True
        elif word in _MONTHS or word in _DAYS:
            if not token.istitle() and not token.islower() and len(token) < 4:
                return False  # "OCT4"
            if re.search(rf"{token}-?\d$", text):
                return False  # "Oct-4"
        elif has_number:
            is_scale = word in _SCALES or (currencies and word in ("k", "m", "b"))
            if not (is_scale or word in _UNITS or token in _SYMBOLS or word in _JOINERS):
                return False
        elif word not in _JOINERS and token not in ("USD", "EUR", "GBP", "CHF", "JPY"):
            return False
    return has_number


def is_month_or_day(word: str) -> bool:
    return (word := word.lower()) in _MONTHS or word in _DAYS


def is_unit(word: str) -> bool:
    return word in _SYMBOLS
