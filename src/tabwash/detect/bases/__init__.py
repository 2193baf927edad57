"""What the detectors share: cell and row scoring, thresholds, the embedding and attribution."""
