"""A saved formula's values for the rows of a table."""
