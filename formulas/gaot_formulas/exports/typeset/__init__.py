"""Exports that are made to be read: LaTeX, MathML and Word."""
