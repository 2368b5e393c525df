"""Advancing many runs at once: claiming, committing and calling."""
