"""Which steps a table gets. `default` puts them in order; each other module chooses those of one job."""
