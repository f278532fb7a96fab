"""How often textbook formulas come back from simulated data, for gaot and for Operon.

A formula counts if it has the law's plain form, and holds from half of each range's lower end to
twice its upper end. Plain means no input more often than in the law, and only the law's own
exponents, logarithms and variable powers. For both tools, exponents within 0.01 of a sixth are
first moved onto it, and terms below 1% of the target's deviation are dropped. The strict count
grants neither, and allows no spare constant.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd
import sympy
from threadpoolctl import threadpool_limits

from gaot import GAOTRegressor
from peers import run_operon
from protocol import print_table

ROWS = 300
# Each is a formula and the range of each input.
LAWS = {
    "Kinetic energy": ("m*v**2/2", {"m": (1, 10), "v": (1, 20)}),
    "Gravitation": ("6.674e-11*a*b/r**2", {"a": (1e3, 5e3), "b": (1e3, 5e3), "r": (2, 10)}),
    "Ideal gas": ("8.314*n*T/V", {"n": (1, 5), "T": (250, 500), "V": (0.02, 0.1)}),
    "Pendulum": ("6.283*(L/g)**0.5", {"L": (0.2, 3), "g": (3, 12)}),
    "Cantilever": ("P*L**3/(3*Y*J)", {"P": (1, 9), "L": (2, 5), "Y": (70, 210), "J": (1, 4)}),
    "Euler buckling": ("9.87*Y*J/L**2", {"Y": (7e10, 2e11), "J": (1e-6, 5e-6), "L": (2, 6)}),
    "Manning": ("R**(2/3)*s**0.5/n", {"R": (0.3, 3), "s": (0.001, 0.01), "n": (0.01, 0.04)}),
    "Poiseuille": ("0.3927*p*r**4/(u*L)", {"p": (1, 5), "r": (1, 2), "u": (1, 3), "L": (1, 5)}),
    "Darcy–Weisbach": (
        "f*L*v**2/(19.62*d)",
        {"f": (0.01, 0.05), "L": (20, 99), "v": (1, 4), "d": (0.1, 0.4)},
    ),
    "Uniform acceleration": ("u*t + a*t**2/2", {"u": (1, 10), "a": (1, 5), "t": (1, 6)}),
    "Bernoulli": (
        "p + r*v**2/2 + 9.81*r*h",
        {"p": (1e4, 9e4), "r": (700, 1300), "v": (2, 12), "h": (1, 8)},
    ),
    "Parallel resistors": ("a*b/(a + b)", {"a": (1, 10), "b": (1, 10)}),
    "Michaelis–Menten": ("V*s/(K + s)", {"V": (1, 5), "s": (0.5, 10), "K": (1, 5)}),
    "Pythagoras": ("(a**2 + b**2)**0.5", {"a": (1, 10), "b": (1, 10)}),
    "Abrams": ("96.5/8.2**(w/c)", {"w": (140, 220), "c": (250, 500)}),
    "Rocket equation": ("v*log(a/b)", {"v": (2, 4), "a": (20, 90), "b": (2, 10)}),
    "Isothermal work": (
        "8.314*n*T*log(b/a)",
        {"n": (1, 4), "T": (250, 500), "a": (1, 3), "b": (4, 12)},
    ),
    "Radiation": ("5.67e-8*A*(a**4 - b**4)", {"A": (1, 3), "a": (500, 800), "b": (300, 500)}),
    "Conduction": (
        "k*A*(a - b)/d",
        {"k": (1, 3), "A": (1, 4), "a": (40, 90), "b": (5, 30), "d": (1, 3)},
    ),
    "Hall–Petch": ("s + k/d**0.5", {"s": (20, 90), "k": (100, 400), "d": (2, 40)}),
    "Combined stress": ("P/A + M/W", {"P": (10, 90), "A": (2, 6), "M": (10, 90), "W": (2, 6)}),
    "Doppler": ("f*c/(c + v)", {"f": (100, 400), "c": (300, 360), "v": (10, 150)}),
    "Half-life": ("n*0.5**(t/h)", {"n": (1, 10), "t": (1, 10), "h": (3, 9)}),
    "Shear modulus": ("Y/(2*(1 + n))", {"Y": (20, 200), "n": (0.1, 0.5)}),
}


def values(expression: sympy.Expr, X: pd.DataFrame) -> np.ndarray:
    with np.errstate(all="ignore"):
        return sympy.lambdify(sympy.symbols(list(X)), expression)(*X.to_numpy().T) + np.zeros(
            len(X)
        )


def features(expression: sympy.Expr) -> Counter:
    found = Counter()
    for node in sympy.preorder_traversal(expression):
        if node.is_Symbol:
            found[node.name] += 1
        elif isinstance(node, sympy.log):
            found["ln"] += 1
        elif node.is_Pow and not node.exp.is_number:
            found["variable power"] += 1
        elif node.is_Pow and abs(float(node.exp)) != 1:
            found[round(abs(float(node.exp)), 6)] = 1
    return found


def tidied(expression: sympy.Expr, X: pd.DataFrame) -> sympy.Expr:
    def is_near_a_sixth(node):
        return node.is_Pow and node.exp.is_Float and abs(6 * node.exp - round(6 * node.exp)) < 0.06

    snapped = expression.replace(
        is_near_a_sixth, lambda p: p.base ** (round(6 * p.exp) / sympy.S(6))
    )
    least = 0.01 * values(snapped, X).std()
    terms = sympy.Add.make_args(snapped)
    return sympy.Add(*(term for term in terms if np.sqrt(np.mean(values(term, X) ** 2)) > least))


def is_recovered(found: sympy.Expr, law: sympy.Expr, wide: pd.DataFrame, noise: float) -> bool:
    forms = (law, sympy.expand(law, log=True, force=True))
    if all(features(found) - features(form) for form in forms):
        return False
    truth = values(law, wide)
    return np.linalg.norm(values(found, wide) - truth) < max(2 * noise, 1e-3) * np.linalg.norm(
        truth
    )


def has_spare_constant(found: sympy.Expr, law: sympy.Expr) -> bool:
    def offsets(expression):
        return sum(
            any(arg.is_number for arg in total.args) for total in expression.atoms(sympy.Add)
        )

    return offsets(found) > offsets(law)


def trial(name: str, noise: float, seed: int, with_operon: bool) -> tuple[bool, bool, bool, str]:
    text, ranges = LAWS[name]
    law = sympy.sympify(text, locals={symbol: sympy.Symbol(symbol) for symbol in ranges})
    random = np.random.default_rng(seed)
    X = pd.DataFrame({k: random.uniform(low, high, ROWS) for k, (low, high) in ranges.items()})
    wide = pd.DataFrame({k: random.uniform(a / 2, 2 * b, ROWS) for k, (a, b) in ranges.items()})
    y = pd.Series(values(law, X), name="result")
    y += noise * y.std() * random.normal(size=ROWS)
    ours = GAOTRegressor(random_state=seed).fit(X, y).formula_.to_sympy().doit()
    strict = is_recovered(ours, law, wide, noise) and not has_spare_constant(ours, law)
    theirs = False
    if with_operon:
        # Operon gets credit for any formula on its front; gaot must also choose the right one.
        scaled = {f"X{k + 1}": sympy.Symbol(c) / X[c].abs().mean() for k, c in enumerate(X)}
        front = run_operon((X, y), (X, y), 15, 3, seed).front()
        theirs = any(is_recovered(tidied(f.subs(scaled), X), law, wide, noise) for f in front)
    return strict or is_recovered(tidied(ours, X), law, wide, noise), strict, theirs, str(ours)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--quick", action="store_true", help="without Operon")
    args = parser.parse_args()
    rows = []
    for noise in (0.0, 0.01):
        trials = {name: trial(name, noise, args.seed, not args.quick) for name in LAWS}
        counts = (f"{sum(t[k] for t in trials.values())} of {len(LAWS)}" for k in range(3))
        rows.append([f"{noise:.0%}", *counts])
        for name, (_, strict, _, formula) in trials.items():
            if not strict:
                print(f"Missed at {noise:.0%} noise: {name}: {formula}")
    print()
    print_table(["Noise", "gaot", "gaot, strict", "Operon, any of its front"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
