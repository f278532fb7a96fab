"""One whole job in Firefox. Playwright drives only its own build, so this uses Mozilla's driver."""

import socket
import zipfile

import pytest

from outside import program
from running_app import PATIENCE, beams

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mozrunner")


@pytest.fixture
def firefox(tmp_path):
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "saved")}
    (tmp_path / "saved").mkdir()
    logs = {"gecko_log": str(tmp_path / "gecko.log"), "workspace": str(tmp_path)}
    driver = Marionette(port=port, bin=program("firefox-esr"), headless=True, prefs=prefs, **logs)
    driver.start_session()
    driver.timeout.implicit = PATIENCE / 1000
    yield driver
    driver.quit(in_app=False)
    driver.instance.close(clean=True)


def test_from_an_upload_to_an_edited_formulas_workbook(app, firefox, saved, tmp_path):
    from marionette_driver import Wait
    from marionette_driver.errors import StaleElementException

    def act(path, *keys):
        def attempt(_):
            element = firefox.find_element("xpath", path)
            element.send_keys(*keys) if keys else element.click()
            return True

        wait.until(attempt)

    def press(name):
        act(f"//*[self::button or self::a][normalize-space()='{name}' or @aria-label='{name}']")

    wait = Wait(firefox, PATIENCE / 1000, ignored_exceptions=StaleElementException)
    firefox.navigate(app.url)
    wait.until(lambda _: firefox.execute_script("return window.did_handshake", sandbox=None))
    act("//*[@data-purpose='table']//*[@type='file']", str(saved(beams(), "firefox.csv")))
    act("//*[@aria-label='Role of Moment (kN·m)']/option[@value='target']")
    firefox.find_element("css selector", ".plan")
    act("//*[@aria-label='Use row 5']")
    firefox.find_element("xpath", "//*[contains(text(), '39 of 40 rows are used')]")
    press("Goal")
    act("//*[@aria-label='Known equation']", "a*Span*Load + b")
    press("Find a formula")
    press("Edit this formula")
    act("//*[@aria-label='Fix b at']", "0,125\ue007")
    press("Use no. 2")
    assert "0.125" in firefox.find_element("xpath", "//*[@class='badge']/../..").text
    press("Take away")
    press("Download Workbook")
    book = tmp_path / "saved" / "firefox-2-formula.xlsx"
    wait.until(lambda _: zipfile.is_zipfile(book))
    with zipfile.ZipFile(book) as parts:
        assert b"0.125" in parts.read("xl/worksheets/sheet1.xml")
