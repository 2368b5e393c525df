"""Editing, validating, publishing and starting workflows."""
