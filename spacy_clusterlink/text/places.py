"""Short names of places that texts use without defining them. The lists are model-written."""

import re

_COUNTRIES = {
    "United States": "US|USA|America|United States of America",
    "United Kingdom": "UK|Great Britain|Britain",
    "China": "PRC|PR China|P R China|People's Republic of China|Peoples Republic of China",
    "Germany": "FRG|Federal Republic of Germany",
    "South Korea": "Republic of Korea",
    "Russia": "Russian Federation",
    "Soviet Union": "USSR",
    "United Arab Emirates": "UAE",
    "United Nations": "UN",
    "European Union": "EU",
}
COUNTRIES = {short: name for name, shorts in _COUNTRIES.items() for short in shorts.split("|")}

# Only an address says that these are states: elsewhere "MS" is a disease and "MD" a doctor.
_STATES = (
    "AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut, DE Delaware, "
    "FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa, KS Kansas, KY Kentucky, "
    "LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan, MN Minnesota, MS Mississippi, MO Missouri, "
    "MT Montana, NE Nebraska, NV Nevada, NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, "
    "NC North Carolina, ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island, "
    "SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia, WA Washington, "
    "WV West Virginia, WI Wisconsin, WY Wyoming"
)
STATE_NAMES = dict(re.findall(r"([A-Z]{2}) ([^,]+)", _STATES))
_ENDS_AN_ADDRESS = re.compile(r"[ ,.]*(?:\d{5}(?!\d)|U\.? ?S\b|USA\b|United States)")


def state_name(code: str, text: str, end: int) -> str | None:
    """The US state that a postal code means, if a ZIP code or the country follows it at `end`."""
    return STATE_NAMES[code] if code in STATE_NAMES and _ENDS_AN_ADDRESS.match(text, end) else None
