"""The one reader: bytes to grids of cells, and a grid to typed columns."""
