"""From a table to measurements: which columns and rows a formula is fitted to."""
