"""What the app's own server refuses. Each refusal stands beside a request that it answers."""

import psutil
import pytest

from gaot.app.store import Work
from gaot.tables.reading.limits import MAX_TEXT_BYTES, MAX_WORKBOOK_BYTES

SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}
ANSWERED = [("", {}, 200), (f"{SOCKET}polling", {}, 200), (f"{SOCKET}websocket", UPGRADE, 101)]


def test_it_listens_on_this_computer_only(app):
    sockets = psutil.Process(app.process.pid).net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize(("path", "headers", "status"), ANSWERED)
def test_a_request_needs_the_key_the_host_and_the_origin(app, path, headers, status):
    own = headers | {"Origin": f"http://{app.host}"}
    assert app.ask(app.root + path, own)[0] == status
    for root in ("/", "/wrong/", app.root[:-2] + "/", app.root[:-1] + "x/", "/%C3%A9/"):
        assert app.ask(root + path, own)[0] == 403
    for host in ("other.invalid", "127.0.0.1:1", app.host.replace("127.0.0.1", "other.invalid")):
        assert app.ask(app.root + path, own | {"Host": host})[0] == 403
    for origin in ("http://other.invalid", "null", "http://127.0.0.1:1", f"https://{app.host}"):
        assert app.ask(app.root + path, headers | {"Origin": origin})[0] == 403


def test_a_refusal_does_not_give_the_key_away(app):
    assert app.root.strip("/").encode() not in app.ask("/")[1]


def test_only_results_are_served(app, monkeypatch):
    monkeypatch.setenv("GAOT_APP_DIR", str(app.home))
    work = Work.new("private")
    work.out.mkdir()
    (work.out / "result.txt").write_text("42")
    (work.out / "link").symlink_to(work.folder / "work.json")
    files = f"{app.root}files/{work.id}/"
    assert app.ask(files + "result.txt") == (200, b"42")
    for name in ("../work.json", "%2e%2e/work.json", "..%5cwork.json", "link", "", work.folder):
        assert app.ask(f"{files}{name}")[0] == 404
    assert app.ask(files.replace(app.root, "/") + "result.txt")[0] == 403
    work.delete()


@pytest.mark.parametrize(
    ("start", "limit"), [(b"a,b\n", MAX_TEXT_BYTES), (b"PK\3\4", MAX_WORKBOOK_BYTES)]
)
def test_a_file_past_the_limit_is_refused_by_its_first_bytes(app, start, limit):
    admit = f"{app.root}admit?name=big&size="
    assert app.ask(f"{admit}{limit}", method="POST", body=start)[0] == 200
    status, message = app.ask(f"{admit}{limit + 1}", method="POST", body=start)
    assert (status, b"larger than the limit" in message) == (413, True)
    size = {"Content-Length": str(limit + 1)}
    assert app.ask(f"{app.root}upload/aaaaaaaa?name=big", size, "PUT", start)[0] == 413
    assert not (app.home / "incoming" / "aaaaaaaa").exists()


@pytest.mark.parametrize("name", ["../../up.csv", "..%5C..%5Cup.csv", "C:up.csv", "con.csv"])
def test_an_upload_stays_in_its_folder_whatever_its_name(app, name):
    before = set(app.home.parent.rglob("*.csv"))
    assert app.ask(f"{app.root}upload/bbbbbbbb?name={name}", None, "PUT", b"a,b")[0] == 200
    (new,) = set(app.home.parent.rglob("*.csv")) - before
    assert new.is_relative_to(app.home / "incoming" / "bbbbbbbb")
    assert not {"\\", ":"} & set(new.name) and new.name != "con.csv"
