"""Every way of getting a formula, by name, and the estimators that have no other home."""
