"""CSV that a spreadsheet reads as data, whatever a model wrote."""

import csv
import io
import re
from collections.abc import Iterable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# A spreadsheet set to split at semicolons or tabs would begin a cell after those too.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\n]))(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])|^(?=\t)""")


def csv_line(values: Iterable[object]) -> str:
    """Text that could begin a formula gets an apostrophe first. None is an empty cell."""
    line = io.StringIO()
    cells = (_inert(one) if isinstance(one, str) else one for one in values)
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _inert(text: str) -> str:
    return _FORMULA.sub("'", _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text))
