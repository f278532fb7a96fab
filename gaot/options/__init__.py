"""One row for each setting. The command line, the checks, forms and the manual are made from them.

Nothing here loads numpy, so that `gaot --help` is quick.
"""

from gaot.options.flags import as_flags, command_line
from gaot.options.kinds import Kind, split_names
from gaot.options.setting import Setting
from gaot.options.table import METHOD_SETTINGS, SETTINGS, check, settings_of

__all__ = [
    "METHOD_SETTINGS",
    "SETTINGS",
    "Kind",
    "Setting",
    "as_flags",
    "check",
    "command_line",
    "settings_of",
    "split_names",
]
