"""A workbook to grids of text, as Excel shows them."""
