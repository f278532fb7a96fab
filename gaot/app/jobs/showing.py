"""The formulas of an entry, in plain values and HTML for the page."""

import math
from base64 import b64encode
from contextlib import suppress
from dataclasses import replace

from gaot.api import Fit
from gaot.app.jobs.stored import Result, entry_of, results_of
from gaot.app.rendering import render
from gaot.app.store import Work
from gaot.app.values import Json
from gaot.report import page, tables
from gaot.report.calculator import page_data, page_script
from gaot.report.findings import Findings, findings_on
from gaot.report.gallery import factor_pictures
from gaot.studies.front import ACCURATE, RECOMMENDED, Candidate
from gaot_formulas import Formula, GaotError
from gaot_formulas.exports import legend
from gaot_formulas.learning.losses import PROPORTIONAL
from gaot_formulas.plain import PLAIN
from gaot_formulas.together import together

script = page_script
_SIDE_BY_SIDE = {PLAIN: "Plain", ACCURATE: "Most accurate", RECOMMENDED: "Recommended"}


def prepare() -> None:
    """Loads what showing a formula takes, while the user is still setting the goal."""
    _card("", Formula.load("strength"), Findings())


def view(work: Work, number: int, position: int) -> Json:
    entry, results = entry_of(work, number), results_of(work, number)
    position = min(position, len(results) - 1)
    formula, fit, _ = result = results[position]
    findings, macros = result.findings, page.template("parts.html").module
    cards = _cards(fit, findings) if fit else [_card("", formula, findings)]
    if (which := entry.before.get(str(position))) is not None and work.entry(entry.parent):
        before = results_of(work, entry.parent)[position]
        before = Result.of(before.fit.take(which)) if before.fit else before
        earlier = _card(f"Before: no. {entry.parent}", before.formula, before.findings)
        after = next(card for card in cards if card["is_taken"]) | {"title": f"After: no. {number}"}
        cards = [after, earlier | {"is_taken": False}]
    parts = {"formula": page.formula_parts(formula, findings), "findings": findings}
    return {
        "names": [legend.plain_name(each.formula.output) for each in results],
        "position": position,
        "cards": cards,
        "warnings": findings.warnings,
        "details": render("details", macros=macros, suspects=page.suspects_of(findings), **parts),
        "charts": page_data([formula], [findings]) if findings.sample else None,
        "own": _own(fit) if fit else None,
        "rows": len(fit.fitted) if fit else 0,
        **(_front(fit) if fit else {"front": []}),
    }


def _cards(fit: Fit, findings: Findings) -> list[Json]:
    """The plain formula and the most accurate one, and then any other that is of note."""
    roles: dict[Candidate, list[str]] = {}
    for role in _SIDE_BY_SIDE:
        with suppress(GaotError):  # There may be no plain one.
            roles.setdefault(fit.candidate(role), []).append(role)
    roles.setdefault(fit.chosen, [str(fit.taken)])
    cards = []
    for candidate, names in roles.items():
        one, is_taken = fit.take(names[-1]), candidate is fit.chosen
        title = " · ".join(_SIDE_BY_SIDE.get(name, "Your choice") for name in names)
        found = findings
        if not is_taken:
            found = findings_on(one.formula, one.sample, one.held_out, one.unseen)
            found = replace(found, effects=one.used_effects)
        card = _card(title * (len(fit.candidates) > 1), one.formula, found)
        cards.append(
            card | {"which": names[-1], "label": Result.of(one).label, "is_taken": is_taken}
        )
    return cards


def _card(title: str, formula: Formula, findings: Findings) -> Json:
    curves = [
        (each.title, b64encode(each.draw().svg().encode()).decode())
        for each in factor_pictures(formula, findings.points(formula) if findings.sample else {})
    ]
    html = render(
        "card",
        formula=page.formula_parts(formula, findings),
        band=legend.band_sentence(formula) if formula.band else "",
        curves=curves,
        macros=page.template("parts.html").module,
    )
    return {"title": title, "size": formula.size, "html": html, "is_taken": True}


def _front(fit: Fit) -> Json:
    """The points, by the error that ranked them: percent, where that is in proportion."""
    loss = fit.setup.loss
    unit, points = "%" if loss in PROPORTIONAL else fit.formula.output.unit, []
    for each in (each for each in fit.candidates if each.is_on_front and math.isfinite(each.error)):
        error, size = float(each.error) * (100 if loss in PROPORTIONAL else 1), each.formula.size
        point: Json = {"size": size, "error": error, "text": tables.quantity(error, unit)}
        point |= {"role": each.role, "which": str(size), "is_taken": each is fit.chosen}
        points.append(point | {"label": Result.of(fit.take(size)).label})
    rows = "unseen rows" if fit.unseen else "your rows"
    return {"front": points, "unit": unit, "measure": rows + ", robust" * (loss == "robust")}


def _own(fit: Fit) -> Json | None:
    if not fit.unseen:
        return None
    error = fit.unseen.errors()["rmse"]
    text = tables.quantity(error, fit.formula.output.unit)
    return {"title": "This formula", "size": fit.formula.size, "error": error, "text": text}


def explorer(work: Work) -> Json:
    results = results_of(work)
    return page_data(together([r.formula for r in results]), [r.findings for r in results])
