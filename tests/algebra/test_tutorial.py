import re
import shlex
import shutil
from pathlib import Path

from typer.testing import CliRunner

from export_runs import run_export
from export_samples import job_at
from gaot import Formula, read_table
from gaot.cli import app
from gaot_formulas.intervals import obeys_trends

ROOT = Path(__file__).resolve().parents[2]


def test_the_tutorial_leads_to_mixes_that_meet_their_goals(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    for line in re.findall(r"```sh\ngaot (.*)\n```", page):
        arguments = shlex.split(line) + ["--jobs", "1"] * line.startswith("fit")
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output

    slump, strength = (Formula.load(f"{name}/formula.json") for name in ("slump", "strength"))
    assert slump.trends == {"W": 1}
    assert obeys_trends(slump)
    mixes = read_table("mixes.xlsx").to_numpy(float)
    jobs = [job_at(slump, *mixes[:, :7]), job_at(strength, *mixes[:, :8])]
    slumps, strengths = (values[:, 0] for values in run_export("workbook", jobs, tmp_path))
    assert len(mixes) == 3
    assert ((slumps >= 18) & (slumps <= 22) & (strengths >= 40)).all()
