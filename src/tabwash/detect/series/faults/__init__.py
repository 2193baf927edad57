"""A technician's checks of a sensor: far stretches, offset steps, units, clipping, counters, the clock and history."""
