"""Edits of a draft, as pure functions from one Definition to the next. A step is named by its number."""
