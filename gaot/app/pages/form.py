"""Fields made from the table of settings. A message is shown beside the field that it is about."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from nicegui import ui

from gaot.app.pages.parts import Panel, alert, box, button, chips, fold, on_entry, text
from gaot.app.pages.tab import Tab
from gaot.app.values import ON, Problem, Texts, key_of, pairs_in, rows_of, spelled_for, value_of
from gaot.options import Setting
from gaot_formulas.errors import Answer, GaotError

STYLE = "outlined dense stack-label hide-bottom-space"
_PAUSE = "debounce=500"
_SHOWN_WITH: dict[str | None, str] = {"monotonic": "increasing"}
_LISTS = ("texts", "pairs")


class Form:
    """`on_change` is given the setting. What was typed is kept, even if it is wrong."""

    def __init__(
        self,
        tab: Tab,
        command: str,
        on_change: Callable[[Setting], Any] = lambda row: None,
    ) -> None:
        self.tab, self.command, self.rows = tab, command, rows_of(command)
        self._on_change = on_change
        self._places: dict[str, Panel] = {}
        self._shown: Panel | None = None

    @property
    def texts(self) -> Texts:
        return self.tab.work.texts(self.command)

    @property
    def entered(self) -> list[str]:
        """The keys of the settings that have a value."""
        return [key for key in self.texts if key in self.rows]

    def set(self, key: str, texts: Iterable[str]) -> None:
        if (typed := [entry for entry in texts if entry.strip()]) == self.texts.get(key, []):
            return
        with self.tab.changing() as work:
            work.forms.setdefault(self.command, {})[key] = typed
        self.check(key)
        self._on_change(self.rows[key])

    def toggle(self, key: str, name: str, is_in: bool) -> None:
        if is_in != (name in (entries := self.texts.get(key, []))):
            self.set(key, [entry for entry in entries if entry != name] + [name] * is_in)

    def pair(self, key: str, name: str, value: str | None) -> None:
        """Sets the entry NAME=VALUE or, with None, takes it out."""
        pairs = pairs_in(self.texts, key) | {name: value}
        self.set(key, [f"{n}={v.replace('=', '')}" for n, v in pairs.items() if v is not None])

    def place(self, *keys: str) -> None:
        """Messages on these settings go here."""
        self._places |= dict.fromkeys(keys, Panel("message"))

    def field(
        self, key: str, label: str = "", hint: str | None = None, unset: str = "default"
    ) -> None:
        row = self.rows[key]
        choices = self.tab.catalogue["choices"][row.group, key]
        with box("field"):
            self._control(key, label or row.label, choices, unset)
            self.place(key)
            if hint := row.help.replace("{choices}", ", ".join(choices)) if hint is None else hint:
                # A switch's help says what turning its default round does.
                is_on = row.is_switch and row.default
                text("If off: " * is_on + hint[0].upper() + hint[1:], "hint")
        self.check(key)

    def fields(self, keys: Iterable[str]) -> None:
        with box("fields"):
            for key in keys:
                self.field(key)

    def fold(self, title: str, keys: Iterable[str]) -> None:
        keys = [key for key in keys if key in self.rows and key not in self._places]
        count = sum(key in self.texts for key in keys)
        if keys:
            with fold(title + f" ({count} set)" * bool(count), bool(count)):
                self.fields(keys)

    def group(self, title: str) -> list[str]:
        return [key for key, row in self.rows.items() if row.group == title]

    def folds(self, without: Sequence[str]) -> None:
        """Every other setting, by its group."""
        for title, rows in groupby(self.rows.values(), lambda row: row.group):
            self.fold(title, [key for key in map(key_of, rows) if key not in without])

    def show(self, problem: Problem | None) -> bool:
        """Whether it has a field here. A question is for `state`, which offers its answers."""
        if self._shown:
            self._shown.fill(lambda: None)
        setting = problem and _SHOWN_WITH.get(problem.setting, problem.setting)
        named = (key for key in self._places if self.rows[key].name == setting)
        key = max(named, key=self.texts.__contains__, default=None)
        self._shown = self._places[key] if key and problem and not problem.answers else None
        if self._shown and problem:
            self._shown.fill(partial(alert, problem.message))
        return self._shown is not None

    def state(self, problem: Problem) -> None:
        """Beside its field if there is one, and otherwise here."""
        if self.show(problem):
            return
        if not problem.answers:
            alert(problem.message)
            for key in (key for key in self.entered if self.rows[key].name == problem.setting):
                button(f"Clear “{self.rows[key].label}”", partial(self._clear, key), "quiet")
            return
        for question in (problem, *problem.others):
            with box("question", role="alert"):
                text(question.message)
                with box("buttons"):
                    for answer in question.answers:
                        label = answer.meaning[0].upper() + answer.meaning[1:]
                        button(label, partial(self._answer, answer))

    def _clear(self, key: str) -> None:
        self.set(key, [])
        self.tab.redraw()

    def _answer(self, answer: Answer) -> None:
        named = (pair for pair in self.rows.items() if pair[1].name == answer.setting)
        key, row = max(named, key=lambda pair: pair[1].admits(answer.value))
        if row.is_switch:
            self.set(key, ON * (answer.value != row.default))
        else:
            earlier = self.texts.get(key, []) if row.kind.gathered else []
            self.set(key, [*earlier, *row.texts(answer.value)])
        self.tab.redraw()

    def check(self, key: str) -> None:
        """Says beside its field if what was typed cannot be read."""
        if place := self._places.get(key):
            try:
                with spelled_for(self.command):
                    value_of(self.rows[key], self.texts.get(key, []))
            except GaotError as error:
                place.fill(partial(alert, str(error)))
            else:
                place.fill(lambda: None)

    def _control(self, key: str, label: str, choices: Sequence[str], unset: str) -> None:
        row, now = self.rows[key], self.texts.get(key, [])
        kind = row.kind.field
        if row.is_switch:
            ui.checkbox(label, value=bool(now) != row.default).props("dense").on_value_change(
                lambda event: self.set(key, ON * (event.value != row.default))
            )
            return
        options = list(dict.fromkeys([*choices, *now]))
        control: Any
        if choices and row.kind.gathered:
            control = ui.select(options, label=label, value=list(now), multiple=True)
            control.props("use-chips").on_value_change(lambda event: self.set(key, event.value))
        elif choices:
            named = {"": unset} | {name: name for name in options if name != "auto"}
            control = ui.select(named, label=label, value=next(iter(now), ""))
            control.on_value_change(lambda event: self.set(key, [event.value]))
        else:
            make = ui.textarea if kind in _LISTS else ui.input
            example = f"e.g. {row.example}" + ", one to a line" * (kind in _LISTS)
            with box() as holder:
                control = make(label, value="\n".join(now), placeholder=example)
            on_entry(holder, lambda value: self.set(key, value.splitlines()))
            control.props(f"{_PAUSE} spellcheck=false" + " autogrow" * (kind in _LISTS))
            control.on_value_change(lambda event: self.set(key, event.value.splitlines()))
        control.props(STYLE)

    def sheets(self, names: Sequence[str], read: str, then: Callable[[], Any]) -> None:
        """What was said of one sheet's cells and rows is put by until it is picked again."""

        def pick(name: str) -> None:
            with self.tab.changing() as work:
                texts, shelf = work.texts(self.command), f"{self.command} on sheet "
                work.forms[shelf + read] = {key: texts.pop(key, []) for key in self.positional}
                own = work.forms.pop(shelf + name, {})
                work.forms[self.command] = texts | own | {"sheet": [name]}
            then()

        if names[1:]:
            with box("buttons sheets", role="group", aria_label="Sheet"):
                text("Sheet:", "soft", "span")
                chips((name, name == read, partial(pick, name)) for name in names)

    @property
    def positional(self) -> list[str]:
        """The settings that are about one table's layout, rows or units."""
        rows = ("drop-rows", "keep-rows", "keep-suspects", "where", "unit", "convert")
        return [*self.group("Reading the file"), *(key for key in rows if key in self.rows)]
