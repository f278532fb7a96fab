"""The exceptions that users are meant to read, and how a message names a setting."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

Speller = Callable[[str, Any], str]


class GaotError(ValueError):
    """Bad input. The message names the cause and says what to do; commands print it alone.

    `setting` is the Python name of the setting that it is about, if there is one.
    """

    def __init__(self, message: str, setting: str | None = None) -> None:
        super().__init__(message)
        self.setting = setting


class Answer(NamedTuple):
    """If `meaning` is true, as in "a dash means none", `setting` is to be given this `value`."""

    meaning: str
    setting: str
    value: Any


class Question(GaotError):
    """The rows cannot decide something about `column`, and the result depends on it."""

    def __init__(self, question: str, column: str, answers: Sequence[Answer]) -> None:
        advice = (f"If {a.meaning}, add {spell(a.setting, a.value)}." for a in answers)
        super().__init__(" ".join([question, *advice]), answers[0].setting)
        self.question, self.column, self.answers = question, column, tuple(answers)

    def __reduce__(self) -> tuple[Any, ...]:
        return Question, (self.question, self.column, self.answers)


def _as_keyword(setting: str, value: Any) -> str:
    return f"`{setting}`" if value is ... else f"`{setting}={value!r}`"


_speller: ContextVar[Speller] = ContextVar("speller", default=_as_keyword)


def spell(setting: str, value: Any = ...) -> str:
    """A setting, with any value, as this user would write it: `hidden=6`, or --hidden 6."""
    return _speller.get()(setting, value)


def current_speller() -> Speller:
    """To hand on to another thread or process."""
    return _speller.get()


@contextmanager
def spelling(speller: Speller) -> Iterator[None]:
    """Inside the block, messages name settings in a front end's own way."""
    token = _speller.set(speller)
    try:
        yield
    finally:
        _speller.reset(token)
