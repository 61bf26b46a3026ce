"""Formulas of hierarchical log-linear models, in the notation of Wilkinson and Rogers that R uses."""

import re
from collections.abc import Sequence
from itertools import product

from toricperm.data.contingency import factor_position
from toricperm.errors import InputError

Term = frozenset[int]

# A hyphen within a name is no minus.
_TOKEN = re.compile(r"""\s*(?:`([^`]*)`|"([^"]*)"|(\*\*|[-+*:^()~])|((?:[^-+*:^()~`"]|(?<=\w)-(?=\w))+))""")
_MOST_TERMS = 10**5


def _tokens(formula: str) -> list[tuple[bool, str]]:
    """Return each name or sign, and whether it is a name."""
    found, position = list[tuple[bool, str]](), 0
    while formula[position:].strip():
        if not (match := _TOKEN.match(formula, position)):
            raise InputError(f'a quotation mark is not closed in the formula "{formula}"')
        text, position = match[match.lastindex or 0].strip().replace("**", "^"), match.end()
        is_sign = match[3] or (match[4] and (text == "." or (found and found[-1] == (False, "^"))))
        found.append((not is_sign, text))
    return found


def split_formula(formula: str) -> tuple[str | None, list[tuple[bool, str]]]:
    """Return the column of counts, if one stands before a ~, and the tokens after that."""
    tokens = _tokens(formula)
    if (False, "~") not in tokens[:2]:
        return None, tokens
    place = tokens.index((False, "~"))
    return tokens[0][1] if place else None, tokens[place + 1 :]


def names_in_formula(formula: str) -> list[str]:
    """Return the factors that a formula names, or none if a dot in it stands for them all."""
    tokens = split_formula(formula)[1]
    return [] if (False, ".") in tokens else [text for is_name, text in tokens if is_name]


class _Parser:
    def __init__(self, formula: str, factors: Sequence[str]) -> None:
        self.formula, self.factors, self.tokens = formula, factors, split_formula(formula)[1][::-1]

    def fault(self, wanted: str) -> InputError:
        found = f'"{self.tokens[-1][1]}"' if self.tokens else "its end"
        return InputError(f'the formula "{self.formula}" needs {wanted} before {found}; an example is "A*B + B*C"')

    def takes(self, sign: str) -> bool:
        return self.tokens[-1:] == [(False, sign)] and bool(self.tokens.pop())

    def crossed(self, first: set[Term], second: set[Term]) -> set[Term]:
        if len(first) * len(second) > _MOST_TERMS:
            raise InputError(f'the formula "{self.formula}" has too many terms')
        return {mine | other for mine, other in product(first, second)}

    def sum(self) -> set[Term]:
        terms = self.product()
        while (plus := self.takes("+")) or self.takes("-"):
            others = self.product()
            terms = terms | others if plus else terms - others
            if not plus and any(other < term for other, term in product(others, terms)):
                raise InputError(
                    f'the formula "{self.formula}" takes away a term that a remaining interaction includes'
                )
        return terms

    def product(self) -> set[Term]:
        terms = self.interaction()
        while self.takes("*"):
            others = self.interaction()
            terms |= others | self.crossed(terms, others)
        return terms

    def interaction(self) -> set[Term]:
        terms = self.power()
        while self.takes(":"):
            terms = self.crossed(terms, self.power())
        return terms

    def power(self) -> set[Term]:
        terms = base = self.atom()
        if self.takes("^"):
            if not (self.tokens and re.fullmatch("[1-9][0-9]?", self.tokens[-1][1])):
                raise self.fault("a whole number")
            for _ in range(int(self.tokens.pop()[1]) - 1):
                terms = self.crossed(terms, base)
        return terms

    def atom(self) -> set[Term]:
        if self.takes("."):
            return {frozenset([axis]) for axis in range(len(self.factors))}
        if self.takes("("):
            terms = self.sum()
            if not self.takes(")"):
                raise self.fault('a ")"')
            return terms
        if not (self.tokens and self.tokens[-1][0]):
            raise self.fault("a factor")
        return {frozenset([factor_position(self.tokens.pop()[1], self.factors)])}


def formula_terms(formula: str, factors: Sequence[str]) -> set[Term]:
    """Return the terms of a formula, as sets of positions among the factors."""
    parser = _Parser(formula, factors)
    terms = parser.sum()
    if parser.tokens:
        raise parser.fault("a + or a *")
    return terms


def written(margins: Sequence[Sequence[int]], factors: Sequence[str]) -> str:
    """Return the formula of the model that fixes these margins."""
    names = [
        name if _tokens(name.replace('"', "(").replace("`", "(")) == [(True, name)] else f"`{name}`" for name in factors
    ]
    return " + ".join("*".join(names[axis] for axis in margin) for margin in margins)
