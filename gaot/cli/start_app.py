"""gaot app"""

import typer


def command(port: int | None, browser: bool, shortcut: bool) -> None:
    """Do the whole job in a browser window, on this computer only."""
    if shortcut:
        from gaot.app.shortcut import make_shortcut

        typer.echo(f"Made {make_shortcut()}. Double-click it to start the app.")
        return

    from gaot.app.address import Address

    address = Address.take(port)
    typer.echo(f"gaot is at {address.url}\nLeave this window open while you work; Ctrl-C quits.")
    if browser:
        address.open_in_browser()

    from gaot.app.server import serve

    serve(address)
