"""Countries and their parts, by name, clipping and adjective. The lists are model-written."""

from functools import lru_cache

from .morphology import places_of
from .places import COUNTRIES, STATE_NAMES

_COUNTRIES = """
Afghanistan, Albania, Algeria, Andorra, Angola, Argentina, Armenia, Australia, Austria, Azerbaijan, Bahamas, Bahrain,
Bangladesh, Barbados, Belarus, Belgium, Belize, Benin, Bhutan, Bolivia, Bosnia, Botswana, Brazil, Brunei, Bulgaria,
Burkina Faso, Burma, Burundi, Cambodia, Cameroon, Canada, Chad, Chile, China, Colombia, Congo, Costa Rica, Croatia,
Cuba, Cyprus, Czech Republic, Denmark, Djibouti, Dominican Republic, Ecuador, Egypt, El Salvador, Eritrea, Estonia,
Ethiopia, Fiji, Finland, France, Gabon, Gambia, Germany, Ghana, Greece, Guatemala, Guinea, Guyana, Haiti, Honduras,
Hungary, Iceland, India, Indonesia, Iran, Iraq, Ireland, Israel, Italy, Ivory Coast, Jamaica, Japan, Jordan,
Kazakhstan, Kenya, Kosovo, Kuwait, Kyrgyzstan, Laos, Latvia, Lebanon, Lesotho, Liberia, Libya, Liechtenstein,
Lithuania, Luxembourg, Macedonia, Madagascar, Malawi, Malaysia, Maldives, Mali, Malta, Mauritania, Mauritius, Mexico,
Moldova, Monaco, Mongolia, Montenegro, Morocco, Mozambique, Myanmar, Namibia, Nepal, Netherlands, New Zealand,
Nicaragua, Niger, Nigeria, North Korea, Norway, Oman, Pakistan, Palestine, Panama, Papua New Guinea, Paraguay, Peru,
Philippines, Poland, Portugal, Qatar, Romania, Russia, Rwanda, Samoa, Saudi Arabia, Senegal, Serbia, Sierra Leone,
Singapore, Slovakia, Slovenia, Somalia, South Africa, South Korea, South Sudan, Spain, Sri Lanka, Sudan, Suriname,
Sweden, Switzerland, Syria, Taiwan, Tajikistan, Tanzania, Thailand, Togo, Tunisia, Turkey, Turkmenistan, Uganda,
Ukraine, United Arab Emirates, United Kingdom, United States, Uruguay, Uzbekistan, Venezuela, Vietnam, Yemen, Zambia,
Zimbabwe
"""
_PARTS = {
    "United States": ", ".join([*STATE_NAMES.values(), "District of Columbia"]),
    "United Kingdom": "England, Scotland, Wales, Northern Ireland",
    "Canada": "Alberta, British Columbia, Manitoba, New Brunswick, Newfoundland, Nova Scotia, Ontario, Quebec, "
    "Saskatchewan",
    "Australia": "New South Wales, Queensland, South Australia, Tasmania, Western Australia",
}
# These have adjectives, but tell no namesakes apart.
_WIDER = "Africa, America, Antarctica, Asia, Europe, Korea, Latin America, North America, South America, Britain, Tibet"
_ODD_ADJECTIVES = (
    "Argentine Argentina, Belgian Belgium, Congolese Congo, Cypriot Cyprus, Czech Czech Republic, Danish Denmark, "
    "Dutch Netherlands, Filipino Philippines, Finnish Finland, French France, Ghanaian Ghana, Greek Greece, "
    "Icelandic Iceland, Kazakh Kazakhstan, Norwegian Norway, Panamanian Panama, Peruvian Peru, Philippine Philippines, "
    "Portuguese Portugal, Saudi Saudi Arabia, Scottish Scotland, Slovak Slovakia, Somali Somalia, Spanish Spain, "
    "Swiss Switzerland, Thai Thailand, Uzbek Uzbekistan, Welsh Wales"
)
# As newspapers write them, less their full stops.
_CLIPPINGS = """
Ala AL, Ariz AZ, Ark AR, Calif CA, Colo CO, Conn CT, Del DE, Fla FL, Ga GA, Ill IL, Ind IN, Kan KS, Kans KS, Ky KY,
La LA, Md MD, Mass MA, Mich MI, Minn MN, Miss MS, Mo MO, Mont MT, Neb NE, Nebr NE, Nev NV, NH NH, NJ NJ, NM NM, NY NY,
NC NC, ND ND, Okla OK, Ore OR, Pa PA, Penn PA, RI RI, SC SC, SD SD, Tenn TN, Tex TX, Vt VT, Va VA, Wash WA, WVa WV,
Wis WI, Wisc WI, Wyo WY
"""


def _listed(names: str) -> list[str]:
    return [name.strip() for name in names.split(",")]


_PATHS: dict[str, tuple[str, ...]] = {name.lower(): (name,) for name in _listed(_COUNTRIES)}
_PATHS |= {part.lower(): (country, part) for country, parts in _PARTS.items() for part in _listed(parts)}
_BY_KEY = {name.lower(): COUNTRIES.get(name, name) for name in _listed(_WIDER)} | {k: p[-1] for k, p in _PATHS.items()}
_BY_ADJECTIVE = {word.lower(): name for word, name in (pair.split(" ", 1) for pair in _listed(_ODD_ADJECTIVES))}
_BY_CLIPPING = {short: STATE_NAMES[code] for short, code in map(str.split, _listed(_CLIPPINGS))}
_BY_CLIPPING |= {"DC": "District of Columbia", "Ont": "Ontario"}


def region_path(name: str) -> tuple[str, ...]:
    """("United States", "Texas") for "Texas", and nothing for a name that is no country or part of one."""
    return _PATHS.get(COUNTRIES.get(name, name).lower(), ())


def clipped_region(written: str) -> str | None:
    """For "Calif." or "W.Va.", with or without the full stops."""
    return _BY_CLIPPING.get(written.replace(".", "").replace(" ", ""))


@lru_cache(maxsize=1 << 12)
def region_of_adjective(word: str) -> str | None:
    """For "Sudanese" or "Iraqi". It is the linker's rule, with the lists in place of a KB."""
    if (key := word.lower()) in _BY_KEY:
        return None
    return _BY_ADJECTIVE.get(key) or next((_BY_KEY[place] for place in places_of(key) if place in _BY_KEY), None)
