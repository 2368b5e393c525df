"""Going through a run in memory, with no I/O."""
