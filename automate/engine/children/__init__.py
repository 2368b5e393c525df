"""Called workflows. A child run is made in its parent's commit, and reports back in its own."""
