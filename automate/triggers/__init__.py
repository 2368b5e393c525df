"""Turning outside events into runs."""
