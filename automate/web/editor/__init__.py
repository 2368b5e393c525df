"""The editor. The server renders cards and panels and holds every rule; static/editor/ handles gestures."""
