"""What needs neither the server nor a browser."""

import shlex
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from gaot import GaotError, fit, load_dataset
from gaot.app import jobs
from gaot.app.jobs import reading, showing
from gaot.app.pages.home import EXAMPLES
from gaot.app.shortcut import launcher
from gaot.app.store import Work
from gaot.app.values import ROLES, Problem, as_label, keywords_of, rows_of, values_of
from gaot.options import SETTINGS
from gaot.tables.reading.datasets import DATASETS
from gaot_formulas.errors import spelling


def test_every_bundled_table_is_an_example():
    assert EXAMPLES.keys() == DATASETS.keys()


def test_settings_that_share_a_name_have_a_field_each():
    texts = {"unit": ["W=kg"], "consistent-units": ["on"], "no-rounding": ["on"], "effort": ["2"]}
    rest = {"units": True, "rounding": False, "effort": 2.0}
    assert keywords_of("fit", texts) == ({"units": {"W": "kg"}}, rest)
    assert ROLES.keys() <= rows_of("fit").keys()


def test_messages_name_a_setting_by_its_label():
    assert as_label("zero", ["A", "B"]) == "“Blank means none: A,B”"
    assert as_label("include", ["Flow"]) == "the role “Input” for Flow"
    assert all("--" not in as_label(row.name, row.default) for row in SETTINGS)


def test_marked_rows_are_shown_however_far_down_they_are(saved):
    rows = [f"{k % 17 + 150},{k % 23},{2 * (k % 17) + k % 23 + k % 3 / 10}" for k in range(900)]
    rows[700], rows[800] = "1600,5,25", ",5,25"
    with spelling(as_label):
        found = reading.read(str(saved("\n".join(["a,b,y", *rows]))), {"target": ["y"]})
    shown = {row["number"]: row for row in found["rows"]}
    assert (found["size"], found["used"], len(shown)) == (900, [898], 202)
    assert [shown[k]["cells"][0][:2] for k in (702, 802)] == [("1600", "suspect"), ("", "missing")]
    assert [k for k, row in shown.items() if not row["is_used"]] == [702, 802]


def test_a_damaged_record_hides_only_its_own_work(tmp_path, monkeypatch):
    monkeypatch.setenv("GAOT_APP_DIR", str(tmp_path))
    sound, damaged = Work.new("sound"), Work.new("damaged")
    (damaged.folder / "work.json").write_text("{")
    assert Work.all() == [sound]
    assert Work.load(f"../{tmp_path.name}/{sound.id}") is None


def test_the_shortcut_starts_this_python(gaot, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_desktop_path", lambda: tmp_path)
    assert not gaot("app --shortcut")[1] and not gaot("app --shortcut")[1]
    (path,) = tmp_path.glob("gaot.*")
    assert sys.executable in path.read_text("utf-8")
    path.write_text("the user's own")
    assert "is not gaot's shortcut" in gaot("app --shortcut")[1]


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_a_shortcut_survives_spaces_in_the_path(platform):
    text = launcher(platform, "/Zoë Smith/python")[1]
    line = next(line for line in text.splitlines() if "-m gaot" in line)
    words = shlex.split(line.removeprefix("Exec=").removeprefix("exec ").removeprefix("@"))
    assert words[:5] == ["/Zoë Smith/python", "-P", "-m", "gaot", "app"]


def test_a_port_that_is_taken_gets_a_message(gaot):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Leave out --port" in gaot(f"app --no-browser --port {taken.getsockname()[1]}")[1]


def test_the_server_loads_none_of_the_numerical_libraries():
    code = "import sys, gaot.app.server; print({'pandas', 'numba', 'sympy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("form", "a*W^^2"),
        ("bounds", (5, 1)),
        ("monotonic", {"Lime": 1}),
        ("derived", {"q": "W//"}),
        ("valid_range", {"Lime": (1, 2)}),
        ("operators", ["zeta"]),
    ],
)
def test_the_library_says_which_field_a_mistake_is_in(setting, value):
    with pytest.raises(GaotError) as refusal:
        fit(*load_dataset("slump"), **{setting: value})
    assert refusal.value.setting == setting


def test_cells_are_marked_before_a_result_is_picked(saved):
    rows = [f"{k % 17 + 150},{k % 23},{k % 5},{2 * (k % 17) + k % 23 + k % 3}" for k in range(60)]
    rows[7] = "1600,5,1,25"
    found = reading.read(str(saved("\n".join(["a,b,c,d", *rows]))), {})
    assert found["problem"].setting == "target" and not found["targets"]
    assert found["rows"][7]["cells"][0][:2] == ("1600", "suspect")
    assert all(row["is_used"] for row in found["rows"])


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("cost", "C=0,11,W=0", {"C": "0.11", "W": "0"}),
        ("goal", "Slump=17,5..22,5", ["Slump=17.5..22.5"]),
        ("limit", "W<=min(180,200)", ["W<=min(180,200)"]),
        ("drop-rows", "7,12", [7, 12]),
    ],
)
def test_a_comma_is_a_decimal_mark_only_where_it_can_be_nothing_else(key, typed, value):
    assert list(values_of("design", {key: [typed]}).values()) == [value]


def test_a_comma_that_may_part_thousands_is_refused():
    with pytest.raises(GaotError, match=r"could be 1250 or 1\.250"):
        values_of("design", {"limit": ["C<=1,250"]})


def test_a_jobs_own_message_reaches_the_page(monkeypatch):
    def refuse():
        raise Problem("Nothing new.")

    monkeypatch.setattr(jobs, "_module", lambda name: SimpleNamespace(refuse=refuse))
    assert jobs._outcome("any.refuse", ()) == ("problem", Problem("Nothing new."))


def test_what_was_said_of_a_table_goes_with_it_and_nothing_else(tmp_path, monkeypatch, saved):
    monkeypatch.setenv("GAOT_APP_DIR", str(tmp_path / "home"))
    work = Work.new("net", "network")
    with work.changing():
        work.keep("import", saved("a,b\n1,2"))
        work.forms["import"] = {"variable": ["second"], "sheet": ["Old"]}
        work.keep("import", None)
    assert (work.texts("import"), work.files) == ({"variable": ["second"]}, {})
    assert not list(work.folder.rglob("*.csv"))


def test_a_message_names_the_field_of_its_own_screen():
    assert as_label("start", command="design") == "“Mix to adjust”"
    assert as_label("start") == "“First guesses”"


def test_the_front_falls_under_the_robust_loss():
    random = np.random.default_rng(1)
    X = pd.DataFrame(random.uniform(1, 5, (60, 2)), columns=["a", "b"])
    y = (X["a"] * X["b"] + random.standard_t(1.5, 60)).rename("y")
    front = showing._front(fit(X, y, loss="robust", effort=0.02, splits=2, n_jobs=1))["front"]
    errors = [point["error"] for point in front]
    assert len(errors) > 1 and errors == sorted(errors, reverse=True)
