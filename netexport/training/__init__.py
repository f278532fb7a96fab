"""Finds the weights of a network. Importing any module here imports numba."""
