"""What a workflow means, in plain Python: no Django and no I/O."""
