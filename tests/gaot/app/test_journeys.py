"""Users' whole jobs, in Chromium."""

import io
import json
import zipfile

import numpy as np
import openpyxl
import psutil
import pytest
from playwright.sync_api import expect

from browser import sideways_scroll
from gaot import Formula
from running_app import PATIENCE, aim, beams, bring, click, download, enter, running_app, visit

expect.set_options(timeout=PATIENCE / 5)
pytestmark = pytest.mark.filterwarnings("ignore:Print area")
MARKUP = "<img src=x onerror=alert(1)>${x}`{{7*7}}"


def cells(path):
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))
    return {sheet.title: list(sheet.values) for sheet in book}


def test_from_an_upload_to_the_command_lines_workbook(app, page, saved, gaot, tmp_path):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    bring(page, app.url, saved(beams(), "beams.csv"))
    aim(page, Effort="0.02", Cores="1")
    page.get_by_role("radiogroup", name="Load").get_by_label("Rises").check()
    page.get_by_label("Never below").fill("0")
    click(page, "Find a formula")
    page.wait_for_selector(".rival:has-text('Linear regression')")
    expect(page.locator(".taken .effects")).to_contain_text("5 kN more Load")

    page.locator(".dot[aria-pressed=true]").press("ArrowLeft")
    expect(page.locator(".taken h3")).to_contain_text("Your choice")
    expect(page.locator(".dot[aria-pressed=true]")).to_be_focused()
    page.locator(".formula:has-text('Recommended')").get_by_role("button").click()
    expect(page.locator(".taken h3")).to_contain_text("Recommended")
    click(page, "Take away")
    ours = download(page, "Download Workbook")
    command = page.get_by_label("the command", exact=True).inner_text()
    assert '--increasing "Load (kN)"' in command and "--bounds 0:" in command
    assert not gaot(command.removeprefix("gaot "))[1]
    assert cells(ours) == cells(tmp_path / "results" / "formula.xlsx")

    page.get_by_label("Your input cells").fill("C7:D7")
    excel = gaot("export results --to excel --cells C7:D7")[0].strip()
    expect(page.get_by_label("Excel formula", exact=True)).to_have_text(excel)

    click(page, "Use")
    click(page, "Predict new rows")
    page.locator("[data-purpose=predict] [type=file]").set_input_files(
        saved("Load (N),Span (m)\n20000,4", "new.csv")
    )
    ours = download(page, "Download as a workbook")
    gaot("predict results new.csv --out theirs.xlsx")
    assert cells(ours) == cells(tmp_path / "theirs.xlsx")

    click(page, "Design a mix")
    goal = "Moment (kN·m): At least"
    enter(page, {goal: "900", "Span (m): Unit price": "1", "Load (kN): Unit price": "1"})
    click(page, "Find mixes")
    page.wait_for_selector(".message .problem")
    enter(page, {goal: "20"})
    click(page, "Find mixes")
    page.get_by_role("link", name="Download as a workbook").wait_for()
    assert not page.locator(".problem").count()

    click(page, "Check with new tests")
    page.locator("[data-purpose=check] [type=file]").set_input_files(
        saved(beams(5.0, 1), "later.csv")
    )
    expect(page.locator(".verdict")).to_contain_text("No. The formula does not hold")
    click(page, "Update the formula")
    expect(page.locator(".current")).to_contain_text("No. 2 (update of no. 1)")
    page.wait_for_selector(".equations math")
    assert not page.errors
    assert all(url.startswith((app.url, "data:")) for url in asked)


def test_a_stop_keeps_the_front_and_a_crash_keeps_the_page(app, page, saved):
    bring(page, app.url, saved(beams(), "long.csv"))
    aim(page, **{"Time limit": "600", "Cores": "1"})
    click(page, "Find a formula")
    page.wait_for_selector(".live .dot >> nth=1")
    page.reload()
    page.wait_for_selector(".live .dot")
    click(page, "Stop")
    expect(page.locator(".warning").first).to_contain_text("Stopped early")
    kept = page.locator(".taken math").first.text_content()

    click(page, "Search longer")
    page.wait_for_selector(".live .dot")
    for worker in psutil.Process(app.process.pid).children():
        if worker.cpu_percent(0.3) and "spawn_main" in " ".join(worker.cmdline()):
            worker.kill()
    expect(page.get_by_role("alert")).to_contain_text("ended unexpectedly")
    click(page, "Choose")
    expect(page.locator(".taken math").first).to_have_text(kept)
    expect(page.get_by_role("alert")).to_contain_text("ended unexpectedly")


def test_pasted_cells_stay_text_and_questions_are_asked_in_place(app, page):
    shares = ["1", "1%", "100%", *(f"{k * 37 % 90}%" for k in range(17))]
    rows = [f"{k * 7 % 23}\t{share}\t{MARKUP}{k}\t{k * k}" for k, share in enumerate(shares, 1)]
    pasted = "\n".join([f"{MARKUP}\tMoisture\tNote\tStrength", *rows])
    visit(page, app.url)
    page.locator(".large .paste").evaluate(
        """(box, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
        }""",
        pasted,
    )
    page.get_by_label("Role of <img").select_option("include")
    click(page, "It means 1%")
    expect(page.locator(".legend")).to_contain_text("20 of 20 rows are used")
    page.reload()
    expect(page.locator(".sheet td").nth(2)).to_have_text(f"{MARKUP}1")
    click(page, "Goal")
    page.get_by_role("button", name=MARKUP).wait_for()
    page.reload()
    page.get_by_role("radiogroup", name=MARKUP).wait_for()
    assert not page.locator("img").count() and not page.errors


def test_a_message_stands_by_its_field_and_another_tab_is_left_alone(app, page, saved):
    other = page.context.new_page()
    bring(other, app.url, saved(b"\0\1\2" * 50, "broken.xlsx"))
    expect(other.get_by_role("alert")).to_contain_text("broken.xlsx")
    page.set_viewport_size({"width": 768, "height": 1024})
    bring(page, app.url, saved(beams(), "tablet.csv"))
    assert sideways_scroll(page) <= 0
    aim(page, **{"Effort": "lots", "Known equation": "a*Span^^2"})
    expect(page.locator(".field:has-text('Effort') .problem")).to_contain_text("'lots'")
    enter(page, {"Effort": ""})
    click(page, "Find a formula")
    page.wait_for_selector(".field:has-text('Known equation') .problem")
    expect(page.get_by_label("Known equation")).to_have_value("a*Span^^2")
    assert sideways_scroll(page) <= 0
    expect(other.get_by_label("Name of this work")).to_have_value("broken.xlsx")
    expect(other.get_by_role("alert")).to_contain_text("broken.xlsx")


def test_several_results_outlast_a_restart_and_open_as_a_folder(app, page, saved, tmp_path):
    bring(page, app.url, saved(beams(), "two.csv"))
    for name in ("Moment", "Cost"):
        page.get_by_label(f"Role of {name}").select_option("target")
    click(page, "Goal")
    page.wait_for_selector(".trend")
    enter(page, {"Known equation": "a*Span*Load + b*Load"})
    click(page, "Find a formula")
    page.wait_for_selector(".verdict")
    click(page, "Take away")
    zipfile.ZipFile(download(page, "Download Everything")).extractall(tmp_path / "both")
    assert Formula.load(tmp_path / "both" / "Cost").output.name == "Cost"

    with running_app(app.home) as again:
        assert again.root != app.root
        visit(page, again.url)
        page.get_by_role("link", name="two.csv").click()
        click(page, "Cost")
        expect(page.locator(".equations").first).to_contain_text("Cost")
        record = app.home / page.url.partition("work=")[2][:12] / "work.json"
        assert json.loads(record.read_text())["title"] == "two.csv"
        visit(page, again.url)
        click(page, "Delete two.csv")
        click(page, "Yes, delete")
        expect(page.get_by_role("link", name="two.csv")).to_have_count(0)
        assert not record.parent.exists()

    visit(page, app.url)
    page.get_by_text("Open a saved formula").click()
    page.locator("[webkitdirectory]").set_input_files(tmp_path / "both")
    click(page, "Cost")
    expect(page.locator(".equations").first).to_contain_text("Cost")


@pytest.mark.parametrize("kind", ["formula", "network"])
def test_a_saved_formula_or_a_network_opens(app, page, tmp_path, kind):
    if kind == "formula":
        Formula.load("slump").save(file := tmp_path / "formula.json")
    else:
        from skl2onnx import to_onnx
        from sklearn.neural_network import MLPRegressor

        X = np.linspace(0, 1, 20).reshape(10, 2)
        network = MLPRegressor(hidden_layer_sizes=2, solver="lbfgs", tol=1e3, random_state=0).fit(
            X, X[:, 0]
        )
        (file := tmp_path / "net.onnx").write_bytes(to_onnx(network, X).SerializeToString())
    bring(page, app.url, file)
    page.wait_for_selector(".equations math")
    click(page, "Use")
    page.wait_for_selector(".mounted input")
    click(page, "Take away")
    assert cells(download(page, "Download Workbook")) and not page.errors


def test_a_messy_workbook_gets_trends_by_result_and_its_own_cells(app, page, tmp_path):
    book, random = openpyxl.Workbook(), np.random.default_rng(0)
    for row in (["Trial mixes"], [], ["Mix", "Water (kg)", "Air", "Slump (mm)", "Strength (MPa)"]):
        book.active.append(row)
    for k, (water, air) in enumerate(random.uniform((150, 1), (210, 6), (40, 2)).round(1)):
        results = [2 * water + 5 * air - 250, 90 - water / 4 - 2 * air]
        book.active.append([f"M{k}", "18O" if k == 9 else water, air / 100, *results])
        book.active.cell(k + 4, 3).number_format = "0.0%"
    book.save(tmp_path / "messy.xlsx")
    bring(page, app.url, tmp_path / "messy.xlsx")
    click(page, "Goal")
    click(page, "Find a formula")
    expect(page.get_by_role("alert")).to_contain_text("First pick the result")
    click(page, "Slump (mm)")
    click(page, "Strength (MPa)")
    click(page, "Count “18O” as no value")
    page.get_by_role("radiogroup", name="Slump (mm): Water").get_by_label("Rises").check()
    page.get_by_role("radiogroup", name="Strength (MPa): Water").get_by_label("Falls").check()
    enter(page, {"Effort": "0.02", "Cores": "1", "Splits": "2"})
    click(page, "Find a formula")
    first = page.locator(".taken math").first.text_content()
    click(page, "Search longer")
    click(page, "Keep no. 1")
    page.wait_for_selector(".badge")
    expect(page.locator(".taken math").first).to_have_text(first)
    click(page, "Take away")
    pasted = page.get_by_label("Excel formula", exact=True).inner_text().split("\t")
    cell = {name: book.active[name].value for name in ("B4", "C4", "D4", "E4")}
    values = [eval(text.partition("NA(),")[2][:-1], {}, cell) for text in pasted]
    assert values == pytest.approx([cell["D4"], cell["E4"]], abs=0.05)
