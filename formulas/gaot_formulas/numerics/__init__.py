"""Compiled numerical pieces that both learners share. Importing any of them imports numba."""
