"""Keeps users' text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"(?!-\d+$)(\s*[=+\-@＝＋－＠]|[\t\r\n'])")  # noqa: RUF001


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that could run, or that starts with one already.

    >>> [as_text(cell) for cell in ("p42", "-7", "=1+1", "'=1+1")]
    ['p42', '-7', "'=1+1", "''=1+1"]
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell
