"""Plain formulas: a reference value times factors, each of which is one shape of one quantity."""

PLAIN, FREE = "plain", "free"
# The most nodes, and the most products in a sum.
MAX_NODES, MAX_PRODUCTS = 45, 3
# A free formula is preferred only with at most this share of a plain one's error.
FREE_LEAD = 0.8
