"""A table as LaTeX, with booktabs' rules."""

from math import floor, isfinite, log10

import polars as pl

MOST_ROWS = 2000  # No paper has more, and TeX runs out of memory.
ONE_PAGE = 45  # A longer table is a longtable, which breaks across pages.
_WORDS = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "<": "less", ">": "greater", "|": "bar"}
_ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"\\text{word}{{}}" for sign, word in _WORDS.items()}
    | {sign: f"{{{sign}}}" for sign in "[*"}  # At the start of a row, \\ would take these for its options.
    | {chr(code): " " for code in [*range(32), 127]}
)


def latex(table: pl.DataFrame) -> bytes:
    long, more = len(table) > ONE_PAGE, len(table) - MOST_ROWS
    kind = "longtable" if long else "tabular"
    columns = "".join("r" if dtype.is_numeric() else "l" for dtype in table.dtypes)
    lines = [
        rf"% Needs \usepackage{{booktabs{',longtable' * long}}}",
        rf"\begin{{{kind}}}{{{columns}}}",
        r"\toprule",
        _row(tuple(table.columns)),
        r"\midrule" + r" \endhead" * long,
        *map(_row, table.head(MOST_ROWS).iter_rows()),
        *[rf"\multicolumn{{{table.width}}}{{l}}{{and {more:,} more rows}} \\"] * (more > 0),
        r"\bottomrule",
        rf"\end{{{kind}}}",
    ]
    return "\n".join([*lines, ""]).encode()


def _row(values: tuple[object, ...]) -> str:
    return " & ".join(map(_cell, values)) + r" \\"


def _cell(value: object) -> str:
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return "--"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, int | float):
        return str(value).translate(_ESCAPES)
    # Four significant digits, but never fewer than the whole part has.
    decimals = 0 if value == int(value) else max(0, 3 - floor(log10(abs(value))))
    return "$-$" * (value < 0) + f"{abs(value):,.{decimals}f}"
