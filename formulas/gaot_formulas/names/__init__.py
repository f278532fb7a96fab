"""Names, symbols and units as people write them, and the columns that they mean."""
