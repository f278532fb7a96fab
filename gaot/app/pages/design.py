"""Designing a mix. Only the boxes and fields that are on the screen are passed on."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from nicegui import events, ui

from gaot.app.pages.form import Form
from gaot.app.pages.parts import (
    Action,
    Panel,
    alert,
    box,
    button,
    chips,
    download,
    html,
    lines,
    on_entry,
    text,
)
from gaot.app.pages.tab import Tab
from gaot.app.store import Work
from gaot.app.values import ON, Json, Texts

# The form that holds the boxes, each as the entry that it gives: "fc>=40" under "goal".
_BOXES = "mix"
# By each box's key and start, the quantity and unit for which it was filled in.
_FILLED_FOR = "mix for"
_JOBS = {
    "cheapest": "Find new mixes",
    "adjust": "Adjust a mix",
    "trade-off": "Cost against CO₂",
    "trials": "Plan trial mixes",
}
_MORE = ("goal", "limit", "cost", "co2", "band-edge", "margin", "binder", "anywhere", "exact")
_FIELDS = {"cheapest": ("minimise", "count"), "trade-off": ("count",), "adjust": ("minimise",)}
_CHANGED = "The entries have changed. Press “Find mixes” again."


class Box(NamedTuple):
    """It adds `start` and what is typed to the entries of `key`. A box of `choices` is a list."""

    heading: str
    key: str
    start: str
    choices: tuple[str, ...] = ()


def _rows(job: str, symbols: Json) -> Iterator[tuple[str, str, list[Box]]]:
    """Each row's table, its name and its boxes."""
    for symbol, name in symbols["results"]:
        goals = (("At least", ">="), ("At most", "<="), ("Class, or exactly", "="))
        yield "Goal", name, [Box(heading, "goal", symbol + sign) for heading, sign in goals]
    for symbol, name in symbols["inputs"]:
        boxes = [Box("Unit price", "cost", f"{symbol}="), Box("Unit CO₂", "co2", f"{symbol}=")]
        limits = [Box("At least", "limit", f"{symbol}>="), Box("At most", "limit", f"{symbol}<=")]
        if job == "adjust":
            own = [Box("Now", "from", f"{symbol}="), Box("May change", "vary", symbol)]
            yield "Ingredient", name, [*own, *boxes, *limits]
        else:
            fixed = Box("Fixed at", "fix", f"{symbol}=")
            yield "Ingredient (all optional)", name, [*boxes * (job != "trials"), *limits, fixed]
    for column, labels in symbols["labels"]:
        heading, key = ("Now", "from") if job == "adjust" else ("Fixed at", "fix")
        yield "Kind", column, [Box(heading, key, f"{column}=", ("", *labels))]
    if symbols["is_concrete"]:
        yield "Ratio", "Water/binder", [Box("At most", "limit", "wb<=")]


def _entry(boxes: Texts, key: str, start: str) -> str | None:
    """What was typed after `start`, or None if the box is empty."""
    entries = (
        e for e in boxes.get(key, ()) if e == start or (key != "vary" and e.startswith(start))
    )
    return next((entry.removeprefix(start) for entry in entries), None)


def show(tab: Tab) -> None:
    def pick(job: str) -> None:
        with tab.changing() as work:
            work.forms.setdefault(_BOXES, {})["job"] = [job]
        tab.redraw()

    text("Mixes that meet your goals, close to those that were tested.", "soft")
    (job,) = tab.work.texts(_BOXES).get("job", ["cheapest"])
    chips((title, name == job, partial(pick, name)) for name, title in _JOBS.items())
    Panel().load("designing.symbols", tab.work, show=partial(_screen, tab, job))


def _screen(tab: Tab, job: str, symbols: Json) -> None:
    def changed() -> None:
        form.show(None)
        panel.withdraw(_CHANGED)

    def typed_in(key: str, start: str) -> str | None:
        own = [names[key, start]]
        is_own = tab.work.texts(_FILLED_FOR).get(f"{key} {start}", own) == own
        return _entry(tab.work.texts(_BOXES), key, start) if is_own else None

    def put(work: Work, key: str, start: str, value: str) -> None:
        typed = _entry(boxes := work.texts(_BOXES), key, start)
        others = [e for e in boxes.get(key, ()) if typed is None or e != start + typed]
        new = [start + value * (key != "vary")] * bool(value)
        work.forms[_BOXES] = boxes | {key: others + new}
        work.forms.setdefault(_FILLED_FOR, {})[f"{key} {start}"] = [names[key, start]]

    def enter(key: str, start: str, value: str) -> None:
        with tab.changing() as work:
            put(work, key, start, value.strip())
        changed()

    def start_from(amounts: Json) -> None:
        with tab.changing() as work:
            for key, start in (pair for pair in names if pair[0] == "from"):
                put(work, key, start, str(amounts.get(start.removesuffix("="), "")))
        grid.fill(draw)
        changed()

    def draw() -> None:
        on_entry(html("mix", rows=rows, typed_in=typed_in), enter)

    def run() -> None:
        texts = {key: form.texts.get(key, []) for key in fields}
        for key, start in names:
            if (typed := typed_in(key, start)) is not None:
                texts[key] = [*texts.get(key, ()), start + typed]
        texts |= {"trade-off": ON} if job == "trade-off" else {}
        texts |= {"trials": texts["trials"] or ["8"]} if job == "trials" else {}
        how: Json = {"message": "Looking for mixes…", "on_problem": form.state}
        panel.element.clear()
        show = partial(outcome, form)
        panel.load("designing.design", tab.work, texts, job == "adjust", show=show, **how)

    form, rows = Form(tab, "design", lambda row: changed()), list(_rows(job, symbols))
    names = {(each.key, each.start): name for _, name, own in rows for each in own}
    fields = [*_MORE, *_FIELDS.get(job, ("trials",))]
    if job == "adjust":
        _sources(tab, symbols, start_from)
    grid = Panel()
    grid.fill(draw)
    text("Prices and CO₂ are for a unit of each ingredient, such as a kilogram.", "hint")
    if job == "adjust":
        text("With no tick, water and admixtures change, and aggregates keep the volume.", "hint")
    if job == "trials":
        with box("fields"):
            form.field("trials", "How many", "Those that would teach the most; 8 by default.")
    messages = box()
    form.fold("More settings", fields)
    with messages:
        form.place("goal", "cost", "co2", "limit", "fix", "from", "vary")
    with box("buttons"):
        button("Find mixes", run, "primary")
    panel = Panel()


def _sources(tab: Tab, symbols: Json, start_from: Action) -> None:
    """Where the mix to adjust can be taken from."""

    def take_row(event: events.ValueChangeEventArguments[int | None]) -> None:
        if event.value is not None:
            notice.load("designing.mix", tab.work, event.value, show=start_from)

    def offer(mixes: dict[int, str]) -> None:
        label = "Take a row of your table"
        rows = ui.select(mixes, label=label, with_input=True, on_change=take_row)
        rows.props("outlined dense").classes("rows")

    def take_tried() -> None:
        keys, case = symbols["keys"], tab.work.case.items()
        if tried := {keys[name]: x for name, x in case if name in keys and x is not None}:
            start_from(tried)
            notice.withdraw()
        else:
            notice.fill(partial(alert, "Enter some values under “Try values” first."))

    with box("buttons"):
        if tab.work.kind == "table":
            Panel().load("designing.mixes", tab.work, show=offer)
        button("Take the values from “Try values”", take_tried)
        notice = Panel()


def outcome(form: Form, found: Json) -> None:
    """A table of predictions or mixes."""
    form.show(None)
    if "problem" in found:
        form.state(found["problem"])
    lines(found["lines"])
    if "file" in found:
        download("Download as a workbook", found["file"])
    html("outcome", headings=found["headings"], blocks=found["blocks"])
    if "picture" in found:
        box("picture", "img", src=found["picture"], alt="The least cost at each level of CO₂")
