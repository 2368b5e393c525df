"""Tags that every template has, without {% load %}."""
