"""The one reader: from a file, a buffer or a DataFrame to a Table.

`sources` makes a `Grid` of cells, in which `assembly` finds the header, the rows and the columns.
"""

from gaot.tables.reading.sources import Source, open_table, read_table
from gaot.tables.reading.table import Table

__all__ = ["Source", "Table", "open_table", "read_table"]
