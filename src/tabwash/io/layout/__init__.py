"""Where the table stands in a grid: header, units, footer."""
