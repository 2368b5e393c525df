"""The people of an installation and the settings that they share."""
