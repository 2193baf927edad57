"""Rows put on another time grid."""
