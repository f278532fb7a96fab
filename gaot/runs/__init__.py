"""Carries out many fits side by side, and keeps the finished ones."""
