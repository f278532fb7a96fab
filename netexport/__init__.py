"""Trains small networks and writes any network as closed-form equations."""
