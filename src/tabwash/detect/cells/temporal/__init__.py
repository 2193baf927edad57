"""AutoCells' check in time: spikes against a reading's neighbours."""
