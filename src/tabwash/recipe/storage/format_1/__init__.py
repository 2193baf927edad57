"""Files of format 1, turned into today's as they are opened: one module for each group of methods."""
