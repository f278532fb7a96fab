"""In Chromium: what is shown is in force, whatever is clicked twice or typed in a hurry."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gaot_formulas import file_format
from running_app import (
    PATIENCE,
    aim,
    beams,
    bring,
    click,
    download,
    enter,
    give,
    running_app,
    visit,
)

expect.set_options(timeout=PATIENCE / 5)
CASES = Path(__file__).with_name("cases")
PLANT = Path(__file__).parents[1] / "assessment" / "cases"
PDF = b"%PDF-1.7\n" + b"\0\1" * 50


def twice(page, name):
    page.get_by_role("button", name=name, exact=True).dblclick()


def find(page, equation="a*Span*Load + b"):
    enter(page, {"Known equation": equation})
    click(page, "Find a formula")
    page.wait_for_selector(".badge")


def fitted_beams(page, app, saved, name):
    bring(page, app.url, saved(beams(), name))
    aim(page)
    find(page)


def taken_away(page):
    click(page, "Take away")
    folder = zipfile.ZipFile(io.BytesIO(download(page, "Download Everything").read_bytes()))
    return file_format.loads(folder.read("formula.json"))


def test_double_clicks_a_new_goal_and_a_restart_during_searches(page, saved, tmp_path):
    with running_app(tmp_path / "home") as app:
        bring(page, app.url, saved(beams(), "stops.csv"))
        aim(page, **{"Time limit": "600", "Cores": "1"})
        twice(page, "Find a formula")
        page.wait_for_selector(".live .dot >> nth=1")
        twice(page, "Stop")
        page.wait_for_selector(".badge")
        expect(page.locator(".current")).to_contain_text("No. 1 (search, stopped early)")

        click(page, "Search longer")
        page.wait_for_selector(".live .dot")
        click(page, "Goal")
        expect(page.locator(".running")).to_be_visible()
        enter(page, {"Time limit": "", "Known equation": "a*Span*Load + 7"})
        click(page, "Find a formula")
        page.wait_for_selector("h1:has-text('(search)')")
        expect(page.locator(".taken math").first).to_contain_text("+7")
        expect(page.locator(".current")).to_contain_text("No. 1")
        expect(page.locator(".outdated")).to_be_visible()

        click(page, "Goal")
        enter(page, {"Time limit": "600", "Known equation": ""})
        click(page, "Find a formula")
        page.wait_for_selector(".live .dot")
        place = page.url.partition("?")[2].partition("&")[0]
    with running_app(tmp_path / "home") as app:
        visit(page, f"{app.url}?{place}")
        expect(page.get_by_role("alert")).to_contain_text("since the app was closed")
        page.wait_for_selector(".badge")


def test_two_launches_see_each_others_searches_and_keep_the_choice(app, page, saved):
    fitted_beams(page, app, saved, "shared.csv")
    click(page, "Take away")
    with running_app(app.home) as second:
        other = page.context.new_page()
        visit(other, page.url.replace(app.url, second.url))
        click(other, "Goal")
        other.wait_for_selector(".trend")
        enter(other, {"Known equation": "a*Span*Load + 7"})
        click(other, "Find a formula")
        expect(page.locator(".offered")).to_contain_text("No. 2 (search) is new")
        assert "+ 7" not in str(taken_away(page))
        click(other, "Use no. 2")
        expect(page.locator(".current")).to_contain_text("No. 2")
    expect(page.get_by_label("the command", exact=True)).to_contain_text("+ 7")
    assert str(taken_away(page)).endswith("+ 7")


def test_an_edit_and_an_update_are_what_is_taken_away(app, page, saved, gaot):
    fitted_beams(page, app, saved, "edited.csv")
    click(page, "Edit this formula")
    page.get_by_label("Fix b at").fill("1,000")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("b needs a number")
    page.get_by_label("Fix a at").fill("0,2")
    page.get_by_label("Fix b at").fill("0,25")
    page.keyboard.press("Enter")
    expect(page.locator(".taken .verdict")).to_contain_text("chosen after seeing these rows")
    twice(page, "Use no. 2")
    expect(page.get_by_role("heading", level=1)).to_have_text("Your formula")
    edited = taken_away(page)
    assert re.fullmatch(r"\w+ = 0\.2\*\w+\*\w+ \+ 0\.25", str(edited))
    command = page.get_by_label("the command", exact=True).inner_text()
    assert str(edited) in gaot(command.removeprefix("gaot "))[0]

    click(page, "Use")
    click(page, "Check with new tests")
    give(page, "check", saved(beams(5.0, 1), "later.csv"))
    twice(page, "Update the formula")
    click(page, "Next: take it away")
    expect(page.get_by_label("the command", exact=True)).to_contain_text("--update")
    assert [record.kind for record in taken_away(page).history] == ["update"]
    click(page, "Choose")
    page.get_by_text("History: 3 formulas").click()
    click(page, "Delete no. 1")
    click(page, "Yes, delete")
    page.get_by_text("History: 2 formulas").wait_for()


def test_an_answer_goes_with_its_file_and_a_refused_file_replaces_nothing(app, page, saved):
    def in_unit(factor):
        rows = (row.split(",") for row in beams(seed=2).splitlines()[1:])
        lines = (f"{float(span) * factor:g},{load},{moment}" for span, load, moment, _ in rows)
        return "\n".join(["Length,Load (kN),Moment (kN·m)", *lines])

    fitted_beams(page, app, saved, "answers.csv")
    click(page, "Use")
    click(page, "Check with new tests")
    for unit, factor in (("mm", 1000), ("cm", 100)):
        give(page, "check", saved(in_unit(factor), f"{unit}.csv"))
        page.get_by_role("button", name=f"Remove {unit}.csv").wait_for()
        expect(page.get_by_role("alert")).to_contain_text("Span")
        enter(page, {"Header row": ""})
        expect(page.get_by_label("Unit of Length")).to_have_value("")
        page.get_by_label("Length holds").select_option("Span (m)")
        page.get_by_label("Unit of Length").fill(unit)
        page.keyboard.press("Enter")
        expect(page.locator(".verdict")).to_contain_text("Yes.")
    give(page, "check", saved(PDF, "notes.pdf"))
    expect(page.locator(".drop .problem")).to_contain_text("is a PDF")
    page.reload()
    expect(page.locator(".verdict")).to_contain_text("Yes.")
    assert "href=" not in download(page, "Download this check").read_text("utf-8")
    click(page, "Remove cm.csv")
    expect(page.locator(".verdict")).to_have_count(0)

    click(page, "Data")
    give(page, "source", saved(b"PK\3\4 cut short", "damaged.xlsx"))
    expect(page.locator(".drop .problem")).to_contain_text("damaged.xlsx")
    page.reload()
    expect(page.locator(".legend")).to_contain_text("40 of 40 rows")


def test_units_are_converted_or_corrected_and_go_with_their_column(app, page, saved):
    bring(page, app.url, saved(beams(), "units.csv"))
    page.get_by_label("Role of Moment").select_option("target")
    page.wait_for_selector(".plan")
    span, load = (float(cell) for cell in beams().splitlines()[1].split(",")[:2])
    first = page.locator(".sheet tbody tr").first.locator("td")
    page.get_by_label("Unit of Span").fill("cm")
    page.get_by_label("Unit of Load").select_text()
    page.keyboard.type("kgf", delay=400)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Load is converted from kN to kgf.")).to_be_visible()
    assert [float(first.nth(k).inner_text()) for k in (0, 1)] == pytest.approx(
        [100 * span, load / 9.80665e-3]
    )
    click(page, "No, its numbers are in kgf already")
    expect(first.nth(1)).to_have_text(f"{load:g}")
    click(page, "No, convert them from kN")
    expect(first.nth(1)).not_to_have_text(f"{load:g}")
    page.get_by_label("Role of Load").select_option("ignore")
    page.get_by_label("Role of Cost").select_option("ignore")
    expect(page.locator(".plan")).not_to_contain_text("Cost")
    click(page, "Goal")
    page.get_by_role("radiogroup", name="Span").get_by_label("Rises").check()
    enter(page, {"Never above": "50"})
    find(page, "a*Span")
    formula = taken_away(page)
    assert [(v.name, v.unit, v.high > 500) for v in formula.inputs] == [("Span (cm)", "cm", True)]
    assert formula.ceiling == 50
    click(page, "Use")
    click(page, "Design a mix")
    page.get_by_label("Moment (kN·m): At least").fill("20")

    click(page, "Data")
    give(page, "source", saved(beams().replace("Span (m)", "Length (m)"), "renamed.csv"))
    expect(page.locator(".plan")).to_contain_text("from Length")
    page.get_by_label("Unit of Moment").fill("N·m")
    expect(page.locator(".outdated")).to_be_visible()
    click(page, "Goal")
    enter(page, {"Known equation": "a*Length"})
    click(page, "Find a formula")
    click(page, "Use no. 2")
    assert taken_away(page).ceiling is None
    click(page, "Use")
    click(page, "Design a mix")
    expect(page.get_by_label("Moment (N·m): At least")).to_have_value("")


def test_a_sheet_and_single_rows_are_picked_by_a_click(app, page):
    bring(page, app.url, CASES / "three_sheets.xlsx")
    click(page, "Trial mixes 2023")
    expect(page.locator(".sheet tbody tr")).to_have_count(24)
    page.get_by_label("Use row 6", exact=True).uncheck()
    page.wait_for_selector(".unused")
    click(page, "Production 2024")
    expect(page.locator(".sheet tbody tr")).to_have_count(60)
    assert not page.locator(".unused").count()
    click(page, "Trial mixes 2023")
    expect(page.locator(".unused th")).to_have_text("6")

    bring(page, app.url, CASES / "low_slump.txt")
    page.get_by_label("Role of Slump").select_option("target")
    page.wait_for_selector(".plan")
    page.get_by_label("Use row 13").set_checked(True)
    page.get_by_label("Use row 3", exact=True).uncheck()
    page.get_by_label("Use row 13").uncheck()
    page.get_by_label("Name of this work").fill("Winter trials")
    page.get_by_role("heading", level=1).click()
    expect(page.get_by_text("Dropped rows 3, 13, as asked")).to_be_visible()
    page.get_by_role("link", name="gaot").click()
    page.get_by_role("link", name="Winter trials").wait_for()


def test_a_second_result_keeps_the_first_and_a_ceiling_keeps_the_floor(app, page):
    visit(page, app.url)
    twice(page, "Concrete slump")
    page.wait_for_selector(".plan")
    click(page, "Goal")
    page.wait_for_selector(".trend")
    enter(page, {"Never above": "27,5"})
    page.get_by_label("Method", exact=True).click()
    page.get_by_role("option", name="linear", exact=True).click()
    click(page, "Find a formula")
    page.wait_for_selector(".badge")
    assert taken_away(page).ceiling == 27.5
    expect(page.get_by_label("the command", exact=True)).to_contain_text("--bounds auto:27.5")
    click(page, "Goal")
    page.get_by_role("button", name="Water").click()
    expect(page.locator(".chip[aria-pressed=true]")).to_have_count(2)
    expect(page.get_by_label("Never above")).to_have_value("")
    page.get_by_role("link", name="gaot").click()
    expect(page.get_by_role("link", name="Concrete slump (example)")).to_have_count(1)


def test_the_plants_mix_is_adjusted_from_a_row_and_copied_as_typed(app, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    bring(page, app.url, PLANT / "year.csv")
    page.get_by_label("Role of 28-day").select_option("target")
    expect(page.locator(".labels").last).to_contain_text("CEM III/A 42.5N (93)")
    click(page, "Later rows")
    expect(page.locator(".sheet tbody th").first).to_contain_text("202")
    click(page, "Goal")
    page.wait_for_selector(".trend")
    find(page, "bolomey")
    assert page.locator(".taken .curves img").count()

    click(page, "Use")
    click(page, "Check with new tests")
    give(page, "check", PLANT / "month_weak_cem3.csv")
    expect(page.locator("tr:has-text('moved')")).to_contain_text("CEM III")
    click(page, "Design a mix")
    click(page, "Adjust a mix")
    click(page, "Find mixes")
    expect(page.get_by_role("alert")).to_contain_text("Pick the mix to adjust")
    page.get_by_label("Take a row of your table").click()
    page.get_by_role("option", name="Row 3:").click()
    expect(page.get_by_label("Cement (kg/m³): Now")).to_have_value("344")
    enter(page, {"28-day strength (MPa): At least": "49,5", "Cement (kg/m³): Unit price": "0,11"})
    click(page, "Find mixes")
    expect(page.locator(".outcome")).to_contain_text("CEM II/A-LL")
    enter(page, {"28-day strength (MPa): At least": "50"})
    page.keyboard.press("Enter")
    expect(page.locator(".tip.outdated")).to_be_visible()
    assert not page.locator(".outcome").count()

    click(page, "Take away")
    page.get_by_label("Excel formula", exact=True).wait_for()
    page.get_by_label("Your input cells").press_sequentially("B9:L9")
    page.get_by_role("button", name="Copy Excel formula").click()
    expect(page.get_by_role("button", name="Copy Excel formula")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "EXACT(B9," in copied and not re.search(r"[A-Z]2\b", copied)
    assert not page.errors


def test_pages_are_headed_truly_and_a_dropped_results_goal_blocks_nothing(app, page, saved):
    bring(page, app.url, saved(beams(), "pages.csv"))
    for name in ("Moment", "Cost"):
        page.get_by_label(f"Role of {name}").select_option("target")
    click(page, "Goal")
    page.wait_for_selector(".trend")
    enter(page, {"Effort": "0,02", "Cores": "1", "Splits": "2"})
    click(page, "Find a formula")
    page.locator(".dot[aria-pressed=true]").press("ArrowLeft")
    expect(page.locator(".taken h3")).not_to_contain_text("Recommended")
    click(page, "Take away")
    reports = [download(page, n).read_text("utf-8") for n in ("Download Report", "Moment", "Cost")]
    assert ["The recommended formula" in report for report in reports] == [False, False, True]
    assert not any(re.search('<a href="[^#]', report) for report in reports)

    click(page, "Use")
    click(page, "Design a mix")
    page.get_by_label("Cost: At most").fill("1")
    page.get_by_label("Moment (kN·m): At least").fill("20")
    click(page, "Data")
    page.get_by_label("Role of Cost").select_option("ignore")
    click(page, "Goal")
    enter(page, {"Effort": "", "Known equation": "a*Span*Load"})
    click(page, "Find a formula")
    click(page, "Use no. 2")
    click(page, "Use")
    click(page, "Design a mix")
    click(page, "Find mixes")
    page.get_by_role("link", name="Download as a workbook").wait_for()
