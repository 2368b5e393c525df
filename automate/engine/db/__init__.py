"""The database, as the hot paths use it."""
