"""Files of each format as grids of cells, and the engine that reads them."""
