"""The escapes in an exported table, which keep a spreadsheet from running or rewriting its text."""

import re
from collections.abc import Iterable

NEW_PREFIX = "NEW:"

_MONTH = (
    "(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_FORMULA = r"[\t\r].*|\s*[-=+@＝＋－＠].*"  # some spreadsheets drop the spaces that open a cell
_RUNS = re.compile(rf"(?![-+]?[0-9]+(?:\.[0-9]+)?\Z)(?:{_FORMULA})", re.DOTALL)
# Text that already looks guarded is guarded again, so that removing one apostrophe is always right.
_AT_RISK = re.compile(
    rf"""'*(?:
        {_FORMULA}
      | (?!(?:0|[1-9]\d{{0,10}})$)[$€£(.]*\d[-+\d .,:/%)e]*(?:[ap]m)?   # a number or date that would be respelled
      | {_MONTH}[-/. ]*\d[-/\d, ]* | \d+[-/. ]*{_MONTH}[-/\d, ]*        # the gene SEPT2
      | true | false
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_ITEM = re.compile(r"(?:\\[\\|]|[^|])+")


def without_formula(text: str) -> str:
    """For a table that programs read too: only what would run is changed, so that ids such as 007 and -1 still join."""
    return f"'{text}" if _RUNS.fullmatch(text) else text


def guarded(text: str) -> str:
    """For a table that is edited in a spreadsheet, and read back with `unguarded`."""
    return f"'{text}" if _AT_RISK.fullmatch(text) else text


def unguarded(cell: str) -> str:
    cell = cell.strip()
    return cell.removeprefix("'") if _AT_RISK.fullmatch(cell) else cell


def list_cell(items: Iterable[str]) -> str:
    """Every item is guarded, because editing can make any of them the first."""
    return "|".join(re.sub(r"[\\|]", r"\\\g<0>", guarded(item)) for item in items)


def list_items(cell: str) -> list[str]:
    return [unguarded(re.sub(r"\\([\\|])", r"\1", item)) for item in _ITEM.findall(cell)]
