"""Template tags. Those in frame.py and values.py need no {% load %}."""
