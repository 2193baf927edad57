"""Mathematics on arrays that several packages share."""
