"""GEMMs, attention and vector kernels, on one compute unit and on the whole chip."""
