"""Bytes to a grid of text."""
