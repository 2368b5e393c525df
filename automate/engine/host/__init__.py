"""What connectors may ask of Automate."""
