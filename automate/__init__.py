"""Self-hosted workflow automation."""
