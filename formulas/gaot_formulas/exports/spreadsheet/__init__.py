"""Exports for spreadsheets: a formula to paste, and the workbook."""
