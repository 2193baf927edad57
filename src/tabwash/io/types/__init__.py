"""Columns of text to numbers, times and labels."""
