#!/usr/bin/env python3
"""Prints polynomials.h: minimax fits by Remez exchange. Needs mpmath. Pipe the output through clang-format."""

from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.dps = 60
Function = Callable[[mp.mpf], mp.mpf]
GRID = 500
ERFC_SCALE = mp.mpf(5) / 16  # As in special.h.


@dataclass
class Fit:
    name: str
    comment: str
    target: Function
    weight: Function  # Turns an error of the polynomial into a relative error of the built-in.
    low: float | tuple[float, float]  # A pair is for float and for double.
    high: float | tuple[float, float]
    terms: tuple[int, int]  # 0 if the type has no use for it.

    def interval(self, kind: int) -> list[float]:
        return [end[kind] if isinstance(end, tuple) else end for end in (self.low, self.high)]


def remez(points: list[mp.mpf], values: list[mp.mpf], weights: list[mp.mpf], powers: range) -> list[mp.mpf]:
    count = len(powers) + 1
    chosen = [int((i + 0.4) * GRID / count) for i in range(count)]
    for _ in range(10):
        rows = [[points[p] ** k for k in powers] + [(-1) ** i / weights[p]] for i, p in enumerate(chosen)]
        signs = [mp.sign(points[p]) ** powers[0] for p in chosen]
        for row, sign in zip(rows, signs):
            row[-1] *= sign
        solution = list(mp.lu_solve(mp.matrix(rows), mp.matrix([values[p] for p in chosen])))[:-1]
        errors = [(mp.polyval(solution[::-1], x) * x ** powers[0] - v) * w * mp.sign(x) ** powers[0]
                  for x, v, w in zip(points, values, weights)]
        peaks: list[int] = []
        for i, error in enumerate(errors):
            if not peaks or (error > 0) != (errors[peaks[-1]] > 0):
                peaks.append(i)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = i
        while len(peaks) > count:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if len(peaks) < count or peaks == chosen:
            break
        chosen = peaks
    return solution


def solve(fit: Fit, kind: int) -> tuple[list[float], float]:
    """Rounds the leading coefficients one at a time, and fits the rest again to make up for it."""
    low, high = map(mp.mpf, fit.interval(kind))
    terms = fit.terms[kind]
    points = [(low + high) / 2 - (high - low) / 2 * mp.cos(mp.pi * (i + 0.5) / GRID) for i in range(GRID)]
    values = [fit.target(x) for x in points]
    weights = [abs(fit.weight(x)) for x in points]
    result: list[float] = []
    rest: list[mp.mpf] = []
    for power in range(terms):
        if power < 3 or low > 0:
            rest = remez(points, values, weights, range(power, terms))
        with mp.workprec((24, 53)[kind]):
            result.append(float(+rest.pop(0)))
        values = [v - result[-1] * x**power for x, v in zip(points, values)]
    return result, float(mp.log(max(abs(v * w) for v, w in zip(values, weights)), 2))


def odd_tail(function: Function) -> Function:
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(t: mp.mpf) -> mp.mpf:
    x = (1 / t - 1) / ERFC_SCALE
    return mp.erfc(x) * mp.exp(x * x) / t


FITS = [
    Fit("exp", "(exp(x) - 1 - x) / x^2", lambda x: (mp.expm1(x) - x) / x**2, lambda x: x * x / mp.expm1(x),
        -0.3467, 0.3467, (5, 11)),
    Fit("log", "(log(1 + x) - x) / x^2", lambda x: (mp.log1p(x) - x) / x**2, lambda x: x * x / mp.log1p(x),
        -0.293, 0.4143, (8, 0)),
    Fit("atanh", "2 (atanh(s) - s) / s^3, x = s^2", lambda z: 2 * odd_tail(mp.atanh)(z), lambda z: z / 2,
        0, 0.02944, (4, 7)),
    Fit("atanh_rest", "2 (atanh(s) - s - s^3 / 3) / s^5, x = s^2",
        lambda z: 2 * (odd_tail(mp.atanh)(z) - mp.mpf(1) / 3) / z, lambda z: z * z / 2, 0, 0.02944, (0, 8)),
    Fit("sin", "(sin(r) - r) / r^3, x = r^2", odd_tail(mp.sin), lambda z: z, 0, (0.64, 0.618), (3, 6)),
    Fit("cos", "(cos(r) - 1) / x, x = r^2", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z)),
        0, (0.64, 0.618), (4, 7)),
    Fit("wide_sin", "(sin(r) - r) / r^3, x = r^2", odd_tail(mp.sin), lambda z: z, 0, 2.48, (4, 0)),
    Fit("asin", "(asin(r) - r) / r^3, x = r^2", odd_tail(mp.asin), lambda z: z, 0, 0.25, (5, 12)),
    Fit("atan", "(atan(r) - r) / r^3, x = r^2", odd_tail(mp.atan), lambda z: z, 0, 1, (8, 20)),
    Fit("sinh", "(sinh(r) - r) / r^3, x = r^2", odd_tail(mp.sinh), lambda z: z, 0, 1, (3, 7)),
    Fit("erf", "erf(r) / r, x = r^2", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), lambda z: mp.mpf(1), 0, 1, (6, 12)),
    Fit("erf_tail", "log2(erfc(1 + x))", lambda x: mp.log(mp.erfc(1 + x), 2), lambda x: mp.erfc(1 + x) / mp.erf(1 + x),
        0, 3, (7, 0)),
    Fit("erfc", "erfc(r) exp(r^2) / x, x = 1 / (1 + 5 r / 16)", scaled_erfc, lambda t: (1 + 8 * t**64) / scaled_erfc(t),
        (0.24, 0.104), 1, (9, 24)),  # The extra weight makes erfc(0) exactly 1.
    Fit("srgb_decode", "(x^1.6 - 1) / (x - 1)", lambda x: (x ** mp.mpf("1.6") - 1) / (x - 1),
        lambda x: (1 - x) / x**1.6,
        0.548, 1, (6, 0)),
    Fit("srgb_encode", "x^(4 / 2.4)", lambda x: x ** (mp.mpf(5) / 3), lambda x: mp.mpf(1), 0.236, 1, (7, 0)),
    Fit("gamma", "(1 / gamma(1 + x) - 1) / x", lambda t: (mp.rgamma(1 + t) - 1) / t, lambda t: t * mp.gamma(1 + t),
        -0.5, 0.5, (0, 15)),
]


def main() -> None:
    print('#pragma once\n// Printed by fit_polynomials.py. Each error is relative to the built-in\'s result.')
    print('#include "builtins/math/real.h"\n\nnamespace heddle::builtins {')
    for fit in FITS:
        print(f"\n// {fit.comment}")
        for kind, (type_name, suffix) in enumerate((("float", "F"), ("double", ""))):
            if fit.terms[kind]:
                coefficients, error = solve(fit, kind)
                digits = [c.hex().split("p") for c in coefficients]
                text = ", ".join(f"{mantissa.rstrip('0').rstrip('.')}p{power}{suffix}" for mantissa, power in digits)
                print(f"inline {type_name} {fit.name}_polynomial({type_name} x) {{  "
                      f"// On {fit.interval(kind)}, within 2^{error:.1f}.\n  return horner(x, {text});\n}}")
    print("\n}  // namespace heddle::builtins")


if __name__ == "__main__":
    main()
