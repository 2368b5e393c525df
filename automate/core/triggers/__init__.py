"""What a trigger's settings mean: its expressions, its timetable and its batch."""
