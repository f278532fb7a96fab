"""The scale on which a column's values are compared: plain, logarithmic, or between the two."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from gaot_formulas.arrays import Floats

# Beyond this many deviations all is equally far, and squares stay finite.
_FARTHEST = 1e30


@dataclass(frozen=True)
class Scale:
    """asinh(value / knee), standardised: plain below the knee, and logarithmic above it."""

    knee: float
    centre: float
    width: float

    @classmethod
    def fitted(cls, values: Floats, knee: float) -> "Scale":
        bent = np.arcsinh(values / knee)
        width = float(bent.std())
        is_constant = width <= 1e-12 * np.abs(bent).max()
        return cls(
            knee, float(bent.mean()), min(1.0, _size(values) / knee) if is_constant else width
        )

    @classmethod
    def plain(cls, values: Floats) -> "Scale":
        return cls.fitted(values, 1e3 * _size(values))

    @classmethod
    def logarithmic(cls, values: Floats) -> "Scale":
        """With zeros or both signs, it turns plain among the smallest values."""
        sizes = np.abs(values[values != 0])
        if not len(sizes):
            return cls.plain(values)
        has_one_sign = values.min() > 0 or values.max() < 0
        knee = sizes.min() / 1e4 if has_one_sign else np.quantile(sizes, 0.2)
        return cls.fitted(values, max(float(knee), 1e-200 * _size(values)))

    @classmethod
    def evenest(cls, values: Floats) -> "Scale":
        """Whichever of the two leaves the shorter tails."""
        plain, bent = cls.plain(values), cls.logarithmic(values)
        return bent if np.mean(bent(values) ** 4) < 0.8 * np.mean(plain(values) ** 4) else plain

    def __call__(self, values: Floats) -> Floats:
        places: Floats = (np.arcsinh(values / self.knee) - self.centre) / self.width
        return np.clip(places, -_FARTHEST, _FARTHEST)

    def value_at(self, places: Floats) -> Floats:
        return self.knee * np.sinh(np.clip(places * self.width + self.centre, -500, 500))

    def step(self, values: Floats) -> Floats:
        """The change in a value that moves it by one unit of the scale."""
        return self.width * np.hypot(values, self.knee)


def _size(values: Floats) -> float:
    return float(np.abs(values).max()) or 1.0


def deviation(errors: Floats) -> Floats:
    """Of each column about zero, as for normal errors, and unmoved by a few wild ones."""
    return np.asarray(np.quantile(np.abs(errors), 0.75, axis=0) / 1.15)


def log_student(errors: Floats, width: Floats | float, freedom: float) -> Floats:
    """The logarithm of the density of Student's t."""
    peak = gammaln((freedom + 1) / 2) - gammaln(freedom / 2) - np.log(np.pi * freedom) / 2
    scores = np.minimum(np.abs(errors / width), _FARTHEST)
    density: Floats = peak - (freedom + 1) / 2 * np.log1p(scores**2 / freedom) - np.log(width)
    return density
