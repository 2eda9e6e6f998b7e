"""Computes a written expression such as `2 + 2√2` or `28/3 π`."""

import math
import re
from collections.abc import Sequence
from itertools import combinations


def evaluate(expression: str) -> float | None:
    """The value of numbers and π joined by `+ - * / ^ √` and brackets, or None if ill-formed."""
    tokens = re.findall(r"[\d.]+|\S", expression[:200])[::-1]

    def take(*expected: str) -> str:
        return tokens.pop() if tokens and tokens[-1] in expected else ""

    def total() -> float:
        value = product()
        while sign := take("+", "-"):
            value += product() if sign == "+" else -product()
        return value

    def product() -> float:
        value = factor()
        while tokens and tokens[-1] not in "+-)":
            value = value / factor() if take("*", "/") == "/" else value * factor()
        return value

    def factor() -> float:
        if sign := take("-", "√"):
            return -factor() if sign == "-" else math.sqrt(factor())
        if take("("):
            value = total()
            take(")")
        else:
            value = math.pi if take("π") else float(tokens.pop())
        return math.pow(value, factor()) if take("^") else value

    try:
        value = total()
    except (ArithmeticError, IndexError, ValueError):
        return None
    return value if math.isfinite(value) else None


def is_result(value: float, earlier: Sequence[float]) -> bool:
    """Whether a number is the sum of those before it, or the sum or product of two of them."""
    results = [x for a, b in combinations(earlier[-12:], 2) for x in (a + b, a * b)]
    return any(math.isclose(value, x) for x in (*results, sum(earlier))) and value not in earlier
