"""report.html, its figures, and the tables that the terminal shares with it."""
