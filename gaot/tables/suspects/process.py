"""A small Gaussian process that can predict each of its own rows as if it had not seen it."""

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from gaot_formulas.arrays import Floats, Integers

_STEPS = 20
# The logarithms of the variances of the bends, the linear trend and the noise.
_START = np.log([0.5, 0.5, 0.1])
_BOUNDS = [(-9.0, 4.0), (-5.0, 3.0), (-9.0, 1.0)]


def first_settings(inputs: int) -> Floats:
    """The logarithms of the three variances, then of each input's weight in distances."""
    return np.concatenate([_START, np.full(inputs, -np.log(2 * max(inputs, 1)))])


def tuned_settings(inputs: Floats, target: Floats, start: Floats) -> Floats:
    """Those under which the rows are likeliest, held loosely near the first ones."""
    first = first_settings(inputs.shape[1])

    def cost(settings: Floats) -> tuple[float, Floats]:
        bend, trend, noise = np.exp(settings[:3])
        nearness = _nearness(inputs, inputs, settings)
        bends, line = bend * nearness**2, trend * _line(inputs, inputs)
        inverse, log_determinant = _inverse(bends + line + 1 + noise * np.eye(len(target)))
        weights = inverse @ target
        slope = (inverse - np.outer(weights, weights)) / 2
        pull = slope * bends * nearness
        apart = 2 * (pull.sum(axis=1) @ inputs**2 - np.sum(inputs * (pull @ inputs), axis=0))
        variances = [np.vdot(slope, bends), np.vdot(slope, line), noise * np.trace(slope)]
        gradient = np.concatenate([variances, -np.exp(settings[3:]) * apart / 2])
        drift = (settings - first) / 3
        value = (target @ weights + log_determinant + drift @ drift) / 2
        return float(value) / len(target), (gradient + drift / 3) / len(target)

    bounds = _BOUNDS + [(-10.0, 5.0)] * inputs.shape[1]
    found = minimize(cost, start, jac=True, bounds=bounds, options={"maxfun": _STEPS, "ftol": 1e-4})
    return np.asarray(found.x)


class Process:
    """Inputs and target are standardised. The kernel is a line plus a rational quadratic."""

    def __init__(self, inputs: Floats, target: Floats, settings: Floats) -> None:
        self._inputs, self._target, self._settings = inputs, target, settings
        self._bend, self._trend, self._noise = np.exp(settings[:3])
        self._inverse, _ = _inverse(self._kernel(inputs) + self._noise * np.eye(len(target)))
        self._weights = self._inverse @ target

    def _kernel(self, inputs: Floats) -> Floats:
        kernel = _nearness(inputs, self._inputs, self._settings)
        kernel *= kernel
        kernel *= self._bend
        kernel += self._trend * _line(inputs, self._inputs) + 1
        return kernel

    def left_out(self) -> tuple[Floats, Floats]:
        """The prediction of each of its own rows from the others, and its deviation."""
        precision = np.diag(self._inverse)
        return self._target - self._weights / precision, precision**-0.5

    def mean(self, inputs: Floats) -> Floats:
        return self._kernel(inputs) @ self._weights

    def predict(self, inputs: Floats, without: Integers) -> tuple[Floats, Floats]:
        """Means and deviations, each without the own row of that number (-1 for none)."""
        kernel = self._kernel(inputs)
        shares = kernel @ self._inverse
        prior = self._bend + self._trend * np.mean(inputs**2, axis=1) + 1
        variance = np.maximum(prior - np.einsum("ij,ij->i", shares, kernel), 0) + self._noise
        share = np.where(without >= 0, shares[np.arange(len(inputs)), without], 0)
        precision = np.diag(self._inverse)[without]
        mean = kernel @ self._weights - share * self._weights[without] / precision
        return mean, np.sqrt(variance + share**2 / precision)


def _line(a: Floats, b: Floats) -> Floats:
    products: Floats = a @ (b.T / a.shape[1])
    return products


def _nearness(a: Floats, b: Floats, settings: Floats) -> Floats:
    """1 / (1 + squared distance / 4), in place, since this is where the time goes."""
    stretch = np.exp(settings[3:] / 2) / 2
    a, b = a * stretch, b * stretch
    result: Floats = a @ (-2 * b.T)
    result += np.sum(a**2, axis=1)[:, None] + 1
    result += np.sum(b**2, axis=1)
    np.reciprocal(result, out=result)
    return result


def _inverse(matrix: Floats) -> tuple[Floats, float]:
    """With the logarithm of the determinant."""
    factor, _ = lapack.dpotrf(matrix, lower=True)
    half, _ = lapack.dpotri(factor, lower=True)
    return half + np.tril(half, -1).T, 2 * float(np.log(np.diag(factor)).sum())
