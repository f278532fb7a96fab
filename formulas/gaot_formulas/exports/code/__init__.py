"""Exports that are programs."""
