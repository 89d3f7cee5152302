"""Charts, tables and results as people see them."""
