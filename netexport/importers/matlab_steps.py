"""MATLAB's transfer and processing functions, which both of its kinds of file use."""

from collections.abc import Mapping

import numpy as np

from gaot_formulas import GaotError
from gaot_formulas.arrays import Floats
from netexport.importers.chain import MAX_WIDTH, Chain

_TRANSFERS = {"tansig": "tansig", "logsig": "logsig", "poslin": "relu", "purelin": "linear"}
_LEVELS = {"mapminmax": "ymin", "mapstd": "ymean"}


def transfer(chain: Chain, name: str) -> None:
    if name not in _TRANSFERS:
        raise GaotError(
            f"A layer uses the transfer function {name!r}; supported are {', '.join(_TRANSFERS)}."
        )
    chain.activate(_TRANSFERS[name])


def process(chain: Chain, name: str, settings: Mapping[str, Floats], reverse: bool) -> None:
    """Applies a processing function to the inputs or, in `reverse`, undoes it on the outputs."""
    if np.any(settings.get("no_change", False)):
        return
    try:
        if name in _LEVELS:
            _rescale(chain, name, settings, reverse)
        elif name == "removeconstantrows":
            _remove_constants(chain, settings, reverse)
        elif name == "processpca":
            chain.project(np.atleast_2d(settings["inverseTransform" if reverse else "transform"]))
        else:
            raise GaotError(
                f"It processes its data with {name!r}; supported are mapminmax, mapstd, "
                "removeconstantrows and processpca."
            )
    except KeyError as error:
        raise GaotError(f"Its {name} step lacks the setting {error.args[0]!r}.") from None


@np.errstate(all="ignore")
def _rescale(chain: Chain, name: str, settings: Mapping[str, Floats], reverse: bool) -> None:
    if "gain" in settings:
        gain, offset = settings["gain"], settings["xoffset"]
    elif name == "mapminmax":  # Older releases keep the ranges alone.
        offset = settings["xmin"]
        gain = (settings["ymax"] - settings["ymin"]) / (settings["xmax"] - offset)
    else:
        gain, offset = settings["ystd"] / settings["xstd"], settings["xmean"]
    gain, offset, level = np.ravel(gain), np.ravel(offset), np.ravel(settings[_LEVELS[name]])
    if len(gain) != len(offset) or len(level) != 1:
        raise GaotError(f"Its {name} step has {len(gain)} gains but {len(offset)} offsets.")
    if reverse:
        chain.scale(1 / gain, offset - level / gain)
    else:
        chain.scale(gain, level - offset * gain)


def kept_rows(settings: Mapping[str, Floats]) -> Floats:
    """The matrix that picks what a removeconstantrows step keeps."""
    keep, removed = (np.ravel(settings.get(key, [])).astype(int) - 1 for key in ("keep", "remove"))
    rows = int(np.max([*keep, *removed, *np.ravel(settings.get("xrows", [])) - 1], initial=0)) + 1
    if not len(keep) or min([*keep, *removed]) < 0 or rows > MAX_WIDTH:
        raise GaotError("Its removeconstantrows step does not list the rows to keep.")
    choice: Floats = np.eye(rows)[keep]
    return choice


def _remove_constants(chain: Chain, settings: Mapping[str, Floats], reverse: bool) -> None:
    choice = kept_rows(settings)
    if not reverse:
        chain.project(choice)
        return
    constants = np.zeros(choice.shape[1])
    constants[~choice.any(axis=0)] = np.ravel(settings["constants"])
    chain.project(choice.T, constants)
