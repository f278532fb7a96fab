"""A place for a table that a step takes: to bring one, see which is there, and remove it."""

from pathlib import Path

from gaot.app.pages.parts import box, button, drop_zone, text
from gaot.app.pages.tab import Tab
from gaot.app.workers import DESK


def table_place(tab: Tab, purpose: str, prompt: str) -> None:
    """A file that is refused replaces nothing."""

    def keep(upload: Path | None) -> None:
        with tab.changing() as work:
            work.keep(purpose, upload)
        tab.redraw()

    async def receive(upload: Path) -> None:
        await DESK.run("reading.accept", upload)
        keep(upload)

    drop_zone(purpose, prompt)
    tab.on_upload[purpose] = receive
    if file := tab.work.file(purpose):
        with box("buttons upload"):
            text(name := Path(file).name, tag="b")
            button("Remove", lambda: keep(None), "quiet", aria_label=f"Remove {name}")
