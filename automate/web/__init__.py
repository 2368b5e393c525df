"""Pages, live updates, the API and the admin."""
