"""The web and worker processes, and the supervisor that keeps them up."""
