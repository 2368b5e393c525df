"""What people do with tables: search and edit them, and move rows in and out as CSV."""
