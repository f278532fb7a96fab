"""A robust model of the target from the inputs: what a row's target should have been."""

from dataclasses import dataclass

import numpy as np

from gaot.tables.suspects.process import Process, first_settings, tuned_settings
from gaot.tables.suspects.scales import Scale, deviation, log_student
from gaot_formulas.arrays import Flags, Floats, Integers

_MOST_INPUTS = 30
_TUNING_ROWS = 160
_BLOCK = 512
# No law is trusted to within less than this share of the target's deviation.
_FINEST = 0.01
_FARTHEST_INPUT = 1e3


@dataclass(frozen=True)
class Expectation:
    """Of the target in some rows: a centre and a width on `scale`, with Student's tails."""

    scale: Scale
    centre: Floats
    width: Floats
    freedom: float

    def __getitem__(self, rows: Integers | Flags) -> "Expectation":
        return Expectation(self.scale, self.centre[rows], self.width[rows], self.freedom)

    @property
    def value(self) -> Floats:
        return self.scale.value_at(self.centre)

    def _readings(self, target: Floats) -> list[tuple[Floats, Floats]]:
        """Errors in widths, and a width in the target's units, for each way that noise may act.

        A few rows cannot show whether noise is added or multiplies, so either is an excuse.
        """
        value = self.value
        added = self.width * self.scale.step(value)
        share = np.minimum(added / np.abs(value), 0.5)
        ratio = np.where(target * np.sign(value) > 0, np.log(np.abs(target / value)), np.inf)
        return [
            ((self.scale(target) - self.centre) / self.width, self.width * self.scale.step(target)),
            ((target - value) / added, added),
            (ratio / share, np.where(target == 0, added, share * np.abs(target))),
        ]

    def misfit(self, target: Floats) -> Floats:
        return np.asarray(np.fmin.reduce([np.abs(errors) for errors, _ in self._readings(target)]))

    def log_density(self, target: Floats) -> Floats:
        densities = [
            log_student(errors, 1.0, self.freedom) - np.log(width)
            for errors, width in self._readings(target)
        ]
        return np.asarray(np.fmax.reduce(densities))


class Law:
    """Fitted to a sample of rows, less those that disobey it. Its last column is the target."""

    def __init__(self, sample: Floats) -> None:
        self._used = _telling_inputs(sample)
        inputs, target = sample[:, self._used], sample[:, -1]
        choices = [
            ([Scale.evenest(column) for column in inputs.T], Scale.plain(target)),
            ([_for_powers(column) for column in inputs.T], Scale.logarithmic(target)),
        ]
        few = sample[: 2 * _TUNING_ROWS]
        trials = [(*_tuned(*_placed(few, self._used, *scales)), scales) for scales in choices]
        _, settings, (self._scales, self.scale) = max(
            trials, key=lambda trial: trial[0] - np.log(trial[2][1].step(few[:, -1])).mean()
        )
        inputs, places = _placed(sample, self._used, self._scales, self.scale)
        self._process, obeying, centre, width = _trimmed(inputs, places, settings)
        self._own_row = np.append(np.where(obeying, np.cumsum(obeying) - 1, -1), -1)

        scores = (places - centre) / width
        self._centres, self._stretches = _local_deviations(centre, scores)
        width = self._calibrated(centre, width)
        self.least_width = float(np.quantile(width, 0.1))
        self._freedom = _tail_weight((places - centre) / width)
        # Near a pole, say, large errors are the rule, and one more proves nothing.
        self.often_fails = self._freedom <= 2

    def _calibrated(self, centre: Floats, width: Floats) -> Floats:
        return np.maximum(width * np.interp(centre, self._centres, self._stretches), _FINEST)

    def inputs(self, rows: Floats) -> Floats:
        """Those that the law uses, on its scales."""
        return _placed(rows, self._used, self._scales, self.scale)[0]

    def rough_errors(self, rows: Floats) -> Floats:
        """On the target's scale. Quick, since it leaves no row out and gives no widths."""
        errors = np.empty(len(rows))
        for start in range(0, len(rows), 64 * _BLOCK):
            part = slice(start, start + 64 * _BLOCK)
            inputs, places = _placed(rows[part], self._used, self._scales, self.scale)
            blocks = np.split(inputs, range(_BLOCK, len(inputs), _BLOCK))
            errors[part] = places - np.concatenate([self._process.mean(b) for b in blocks])
        return errors

    def expect(self, rows: Floats, in_sample: Integers) -> Expectation:
        """`in_sample` is each row's place in the sample, or -1; that row is left out for it."""
        inputs = self.inputs(rows)
        centre, width = np.empty((2, len(rows)))
        for start in range(0, len(rows), _BLOCK):
            part = slice(start, start + _BLOCK)
            without = self._own_row[in_sample[part]]
            centre[part], width[part] = self._process.predict(inputs[part], without)
        return Expectation(self.scale, centre, self._calibrated(centre, width), self._freedom)


def _for_powers(column: Floats) -> Scale:
    return Scale.logarithmic(column) if column.min() > 0 else Scale.evenest(column)


def _placed(
    rows: Floats, used: Integers, scales: list[Scale], target: Scale
) -> tuple[Floats, Floats]:
    inputs = np.column_stack([scale(rows[:, j]) for j, scale in zip(used, scales, strict=True)])
    return np.clip(inputs, -_FARTHEST_INPUT, _FARTHEST_INPUT), target(rows[:, -1])


def _telling_inputs(sample: Floats) -> Integers:
    if sample.shape[1] - 1 <= _MOST_INPUTS:
        return np.arange(sample.shape[1] - 1)
    places = np.column_stack([Scale.evenest(column)(column) for column in sample.T])
    return np.sort(np.argsort(-np.abs(places[:, -1] @ places[:, :-1]))[:_MOST_INPUTS])


def _trimmed(
    inputs: Floats, target: Floats, settings: Floats
) -> tuple[Process, Flags, Floats, Floats]:
    """The process without the rows that disobey it, and every row's prediction from the others."""
    obeying = np.ones(len(target), bool)
    centre, width = np.empty((2, len(target)))
    for rounds_left in range(4, -1, -1):
        process = Process(inputs[obeying], target[obeying], settings)
        centre[obeying], width[obeying] = process.left_out()
        none = np.full(np.count_nonzero(~obeying), -1)
        centre[~obeying], width[~obeying] = process.predict(inputs[~obeying], none)
        scores = np.abs(target - centre) / width
        # A wild row drags its neighbours along, so the wildest go first.
        worst = scores[obeying].max() / 3 if rounds_left > 2 else 0
        limit = max(4.5 * float(deviation(scores)), float(np.quantile(scores, 0.88)), worst)
        now = (scores <= limit) | (np.abs(target - centre) < 10 * _FINEST)
        if not rounds_left or np.array_equal(now, obeying):
            break
        obeying = now
    return process, obeying, centre, width


def _tuned(inputs: Floats, target: Floats) -> tuple[float, Floats]:
    """The mean log density of rows that were left out, and the settings that gave it."""
    settings = first_settings(inputs.shape[1])
    _, obeying, centre, width = _trimmed(inputs, target, settings)
    for _ in range(2):
        rows = np.flatnonzero(obeying)[:_TUNING_ROWS]
        settings = tuned_settings(inputs[rows], target[rows], settings)
        before = obeying
        _, obeying, centre, width = _trimmed(inputs, target, settings)
        if np.array_equal(before, obeying):
            break
    width = np.maximum(width * deviation((target - centre) / width), _FINEST / 10)
    return float(log_student(target - centre, width, 3).mean()), settings


def _local_deviations(centre: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """How the scores' deviation changes with the prediction, in a few bins."""
    overall = float(deviation(scores)) * (1 + 2 / len(scores))
    bins = np.array_split(np.argsort(centre, kind="stable"), np.clip(len(scores) // 25, 1, 8))
    local = np.array([deviation(scores[rows]) for rows in bins])
    return np.array([np.median(centre[rows]) for rows in bins]), np.hypot(0.87 * local, overall / 2)


def _tail_weight(scores: Floats) -> float:
    """Student's degrees of freedom, going by all but the wildest scores, which may be errors."""
    choices = [freedom for freedom in (2.0, 3.0, 5.0, 10.0) if freedom <= max(3, len(scores) / 3)]
    return max(
        choices,
        key=lambda freedom: np.logaddexp(log_student(scores, 1.0, freedom), -9.0).sum(),
    )
