"""--constraint: which nodes have the features that a job asks for."""

import re

_TOKEN = re.compile(r"[&|,()\[\]]|[^&|,()\[\]\s]+")


def is_exact(constraint: str) -> bool:
    """Counts, as in `gpu*2`, and the brackets that ask for nodes of one kind are taken loosely."""
    return "*" not in constraint and "[" not in constraint


def matches(constraint: str, features: tuple[str, ...]) -> bool:
    """As in Slurm, & and | are taken from left to right, and parentheses come first."""
    stack: list[tuple[bool, str]] = []
    value, operator = True, "&"
    for token in _TOKEN.findall(constraint):
        if token in "&|,":
            operator = token
            continue
        if token in "([":
            stack.append((value, operator))
            value, operator = True, "&"
            continue
        if token in ")]":
            term = value
            value, operator = stack.pop() if stack else (True, "&")
        else:
            term = "*" in token or token in features
        value = (value or term) if operator == "|" else (value and term)
    return value
