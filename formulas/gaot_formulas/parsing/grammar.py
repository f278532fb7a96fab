"""Reads arithmetic as engineers type it. Nothing in the text is ever executed."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn, TypeVar

from gaot_formulas.constants import without_fuzz
from gaot_formulas.errors import GaotError
from gaot_formulas.evaluation import evaluate
from gaot_formulas.expression import (
    PI,
    Expr,
    Number,
    add,
    call,
    led_by_number,
    mul,
    power,
    symbols_in,
    walk,
)
from gaot_formulas.operators import OPERATORS
from gaot_formulas.parsing.choices import opposite
from gaot_formulas.parsing.tokens import Token, point_at, tokens_of
from gaot_formulas.variable import ANY_OTHER

MAX_DEPTH = 40

# Name → the number of arguments (None for two or more), and how to build it.
_FUNCTIONS: dict[str, tuple[int | None, Callable[..., Expr]]] = {
    **{row.written: (row.arity, partial(call, k)) for k, row in OPERATORS.items() if row.written},
    "sqrt": (1, lambda x: power(x, 0.5)),
    "cbrt": (1, lambda x: power(x, 1 / 3)),
    "power": (2, power),
    "pow": (2, power),
    "log10": (1, lambda x: call("log", x) / call("log", 10)),
    "log": (2, lambda x, base: call("log", x) / call("log", base)),
    "radians": (1, lambda x: x * PI / 180),
}
_CLOSERS = {"(": ")", "[": "]"}
_LIKE_A_FUNCTION = re.compile(r"[fghφψ]\d?", re.IGNORECASE)
_UNKNOWN_FUNCTION = re.compile(r"[^\W\d_]\d?")
_CONDITIONS = 'if chooses by a text column or by one comparison: if(Shape = "circular", a, b)'
_CONDITIONS += " or if(fc > 60, a, b)"
T = TypeVar("T")


class Names(NamedTuple):
    """What a Reader asks about names. Each may raise GaotError.

    flag: what is 1 where a text column has a label, and 0 elsewhere.
    table: the meaning of K[column].
    unknown: the meaning of f(x, y), if unknown functions are allowed.
    """

    meaning: Callable[[Token], Expr]
    is_known: Callable[[str], bool]
    flag: Callable[[str, str], Expr]
    table: Callable[[str, str], Expr]
    unknown: Callable[[str, Sequence[Expr]], Expr] | None


def bracketed_name(tokens: Sequence[Token], at: int) -> tuple[str, int]:
    """The column of K[Cement type] that starts there, and how many tokens it takes; or nothing."""
    if tokens[at].kind != "name" or tokens[at + 1][:2] != ("sign", "["):
        return "", 0
    inside = list(takewhile(lambda t: t.kind in ("name", "quoted", "number"), tokens[at + 2 :]))
    is_closed = tokens[at + 2 + len(inside)][:2] == ("sign", "]")
    is_name = inside and inside[0].kind != "number" and tokens[at].text.lower() not in _FUNCTIONS
    return (" ".join(t.text for t in inside), len(inside) + 3) if is_name and is_closed else ("", 0)


class Reader:
    """A cursor over the text."""

    def __init__(self, text: str, names: Names) -> None:
        self._text, self._names, self._is_known = text, names, names.is_known
        self._tokens = tokens_of(text)
        self._at = self._depth = 0

    def peek(self, ahead: int = 0) -> Token:
        return self._tokens[min(self._at + ahead, len(self._tokens) - 1)]

    def is_sign(self, *signs: str, ahead: int = 0) -> bool:
        return self.peek(ahead).kind == "sign" and self.peek(ahead).text in signs

    def take(self) -> Token:
        self._at += 1
        return self.peek(-1)

    def accept(self, *signs: str) -> str | None:
        return self.take().text if self.is_sign(*signs) else None

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        point_at(self._text, (token or self.peek()).position, problem)

    def fail_unexpected(self, wanted: str = "an operator such as + or *") -> NoReturn:
        if self.is_sign(",") and self.peek(-1).kind == self.peek(1).kind == "number":
            self.fail("Write decimals with a point, and no thousands separator")
        if self.is_sign(")", "]") and not self._depth:
            self.fail("This bracket was never opened")
        self.fail(f"Expected {wanted}")

    def asked(self, token: Token, question: Callable[..., T], *arguments: Any) -> T:
        """The answer, or its GaotError pointed at the token."""
        try:
            return question(*arguments)
        except GaotError as error:
            self.fail(str(error), token)

    def table(self) -> tuple[Token, str, dict[str, float]] | None:
        """The name, column and constants of K[Cement] = "a": 33, "b": 28, if that is next."""
        column, length = bracketed_name(self._tokens, self._at) if self.peek().text else ("", 0)
        if not (column and self.is_sign("=", ahead=length)):
            return None
        name, constants = self.peek(), {}
        self._at += length
        while self.accept("=", ","):
            self.accept(";")
            label = self.take()
            if label.kind not in ("quoted", "number") or not self.accept(":"):
                self.fail('Give each label its number, as in "CEM I": 33, "CEM II": 28', label)
            if (text := label.text.strip()) in ("", ANY_OTHER):
                self.fail("Name each label: a blank, or any other text, has no result", label)
            if symbols_in(value := self._signed()) or text in constants:
                self.fail("Each label takes one number", label)
            constants[text] = float(evaluate(value, {}))
        return name, column, constants

    def expression(self) -> Expr:
        start, terms = self.peek(), [self._term()]
        while sign := self.accept("+", "-"):
            terms.append(self._term() if sign == "+" else -self._term())
        total = add(*terms)
        return self._checked(led_by_number(total) if isinstance(terms[0], Number) else total, start)

    def _term(self) -> Expr:
        start, factors, has_divided = self.peek(), [self._signed()], False
        while True:
            if sign := self.accept("*", "/"):
                token, has_divided = self.peek(), sign == "/"
                factor = self._signed()
                factors.append(self._checked(power(factor, -1), token) if has_divided else factor)
            elif self._is_implied_product():
                if has_divided:
                    self.fail("Use * or brackets, since a/2b can mean a/(2*b) or (a/2)*b")
                factors.append(self._signed())
            else:
                return self._checked(_product(factors), start)

    def _is_implied_product(self) -> bool:
        """As in 2x, 2(x + 1), (x + 1)(x - 1) and x√y."""
        before, token = self.peek(-1), self.peek()
        if not (token.kind in ("name", "quoted") or self.is_sign("(", "[", "√")):
            return False
        if before.kind == token.kind == "name":
            self.fail(
                f'Write {before.text}*{token.text}, or "{before.text} {token.text}" in quotes'
            )
        return True

    def _signed(self) -> Expr:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            self.fail(f"A formula may nest at most {MAX_DEPTH} deep")
        while self.is_sign(";") and self._text[self.peek().position] == "\n":
            self.take()  # A line that ends in an operator goes on.
        start = self.peek()
        if sign := self.accept("+", "-"):
            value = self._signed() if sign == "+" else -self._signed()
        elif self.accept("√"):
            value = power(self._signed(), 0.5)
        else:
            value = self._power()
        self._depth -= 1
        return self._checked(value, start)

    def _power(self) -> Expr:
        start = self.peek()
        is_e = start[:2] == ("name", "e") and not self._is_known("e")
        if is_e and self.is_sign("^", ahead=1) and self.peek(2).kind != "number":
            self._at += 2
            return call("exp", self._signed())
        base = self._atom()
        if self.peek().kind == "superscript":
            return power(base, float(self.take().text))
        if not self.accept("^"):
            return base
        exponent = self._signed()
        if self.peek().kind in ("name", "quoted") or self.is_sign("("):
            self.fail("Use * or brackets, since x^2y can mean x^(2*y) or (x^2)*y")
        if symbols_in(exponent) or PI in walk(exponent):
            return power(base, exponent)
        value = Number(float(evaluate(exponent, {})))
        return power(base, value if isinstance(exponent, Number) else without_fuzz(value))

    def _atom(self) -> Expr:
        token = self.peek()
        if token.kind == "number":
            return Number(float(self.take().text))
        if self.is_sign("(", "["):
            return self._bracketed(False)[0]
        if token.kind not in ("name", "quoted"):
            self.fail("Expected a number, a name or a bracket")
        column, length = bracketed_name(self._tokens, self._at)
        if column:
            self._at += length
            return self.asked(token, self._names.table, token.text, column)
        self.take()
        function = _FUNCTIONS.get(token.text.lower())
        if token.kind == "name" and self.is_sign("(", "["):
            # PI() is the constant, but pi(r + 1) and PI(1 + w) are products.
            if function and (function[0] != 0 or self.is_sign(")", ahead=1)):
                return self._function(token)
            if token.text.lower() == "if":
                return self._choice()
            if self._is_like_a_call(token):
                if self._names.unknown and _UNKNOWN_FUNCTION.fullmatch(token.text):
                    return self.asked(token, self._names.unknown, token.text, self._bracketed(True))
                self.fail(
                    f"There is no function {token.text}. For a product, write {token.text}*(...)",
                    token,
                )
            if len(token.text) > 2 and not self._is_known(token.text):
                self.fail(f"There is no function {token.text}; use {', '.join(_FUNCTIONS)}", token)
        if token.kind == "name" and not self._is_known(token.text):
            if token.text in ("pi", "π"):
                return PI
            if function and token.text.lower() not in ("power", "pi", "radians"):
                self.fail(f"Put brackets after {token.text}", token)
        return self.asked(token, self._names.meaning, token)

    def _is_like_a_call(self, name: Token) -> bool:
        """As in k(d), k(d, x) and f(d/2), but not a(1 - x) or a(W/C)^b."""
        if name.text in ("pi", "π") or (len(name.text) > 2 and not self._is_known(name.text)):
            return False
        is_bare = self.peek(1).kind in ("name", "quoted") and self.is_sign(")", "]", ",", ahead=2)
        return is_bare or (
            bool(_LIKE_A_FUNCTION.fullmatch(name.text)) and not self._is_known(name.text)
        )

    def _choice(self) -> Expr:
        opener = self.take()
        if not self.is_sign("=", "!=", ahead=1):
            return self._comparison(opener)
        column, sign, label = self.take(), self.take().text, self.take()
        is_condition = column.kind in ("name", "quoted") and self.accept(",", ";")
        if not (is_condition and label.kind in ("quoted", "number")):
            self.fail(_CONDITIONS, column)
        flag = self.asked(column, self._names.flag, column.text, label.text)
        flags = (flag, opposite(flag))[:: 1 if sign == "=" else -1]
        return add(*map(mul, flags, self._branches(opener)))

    def _comparison(self, opener: Token) -> Expr:
        """All four signs are written with >, so x >= y is not y > x, with the branches changed."""
        start, left, sign = self.peek(), self.expression(), self.peek()
        if not self.accept("<=", ">="):
            self.fail(_CONDITIONS, start)
        sides = [left, self.expression()]
        if not self.accept(",", ";"):
            self.fail(_CONDITIONS, start)
        sides = sides if (sign.text == ">=") == sign.is_strict else sides[::-1]
        return call("if", *sides, *self._branches(opener)[:: 1 if sign.is_strict else -1])

    def _branches(self, opener: Token) -> list[Expr]:
        values = self._bracketed(True, opener)
        if len(values) != 2:
            self.fail("if takes a condition and two values", opener)
        return values

    def _function(self, name: Token) -> Expr:
        count, build = _FUNCTIONS[name.text.lower()]
        if count == 0:
            self._at += 2
            return build()
        args = self._bracketed(count != 1)
        if name.text.lower() == "log" and len(args) == 1:
            self.fail("Write ln or log10, since log is base 10 in Excel and base e in code", name)
        if len(args) < 2 if count is None else len(args) != count:
            self.fail(f"{name.text} takes {count or '2 or more'} values", name)
        return build(*args)

    def _bracketed(self, several: bool, opener: Token | None = None) -> list[Expr]:
        opener = opener or self.take()
        items = [self.expression()]
        while several and self.accept(",", ";"):
            items.append(self.expression())
        if not self.accept(_CLOSERS[opener.text]):
            if self.peek().kind == "end":
                self.fail("This bracket is not closed", opener)
            self.fail_unexpected(f"an operator or {_CLOSERS[opener.text]}")
        return items

    def _checked(self, node: Expr, start: Token) -> Expr:
        parts = [arg for arg in getattr(node, "args", ()) if isinstance(arg, Number)]
        for part in parts if symbols_in(node) else [node]:
            if not math.isfinite(evaluate(part, {})):
                self.fail("This has no finite value", start)
        return node


def _product(factors: list[Expr]) -> Expr:
    """With 0.3 for 0.1*3, and not 0.30000000000000004."""
    numbers = [factor for factor in factors if isinstance(factor, Number)]
    if len(numbers) < 2 or not math.isfinite(evaluate(mul(*numbers), {})):
        return mul(*factors)
    return mul(without_fuzz(mul(*numbers)), *(f for f in factors if not isinstance(f, Number)))
