"""What people do to a run."""
