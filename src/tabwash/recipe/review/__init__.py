"""What a person decides about findings, and carrying it out."""
