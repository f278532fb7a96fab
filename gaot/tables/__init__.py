"""Reads tables as people save them, and chooses the columns that a formula uses.

Nothing is imported here, so that the command line can read `options` without loading pandas.
"""
