"""The size limit and the decoding that importers share."""

from pathlib import Path

from gaot_formulas import GaotError

MAX_TEXT_BYTES = 5_000_000


def check_size(path: Path, most: int) -> None:
    if path.stat().st_size > most:
        raise GaotError(f"It is over the limit of {most // 10**6} MB; save the network alone.")


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    check_size(path, MAX_TEXT_BYTES)
    decoded = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise GaotError("It is not text that can be read; save it as UTF-8.")
    return str(decoded)
