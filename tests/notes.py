"""Documents that a stream must see in order: later ones use acronyms that earlier ones define."""

import re
from random import Random

from streams import documents

_SENTENCES = [
    "{Aspirin} did not help her {Zorblat fever} ({ZBF}).",
    "The {ZBF} lasted, as did {mumps}.",
    "He took {quexomab} 💊 for {acute renal failure} ({ARF}).",
    "{Quexomab toxic reaction} ({QTR}) is rare.",
    "No {QTR} or {ARF} was seen.",
]
# Columns would make these one type, or refuse them.
_OTHER_FIELDS = [{"year": 2020}, {"year": "n/a"}, {"year": 1.0, "big": 2**70}, {"meta": {"a": [1, "b", None]}}, {}]


def notes(count):
    random, made = Random(0), []
    for number, record in enumerate(documents(count)):
        sentence = _SENTENCES[number] if number < len(_SENTENCES) else random.choice(_SENTENCES)
        for position, part in enumerate(re.split("[{}]", sentence)):
            if position % 2:
                record["spans"].append({"start": len(record["text"]), "end": len(record["text"]) + len(part)})
            record["text"] += part
        if number % 7 == 6:
            del record["spans"]
        made.append(record | random.choice(_OTHER_FIELDS))
    return made
