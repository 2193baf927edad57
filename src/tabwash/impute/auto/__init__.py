"""The default imputer's insides."""
