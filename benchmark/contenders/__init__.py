"""The sides of the comparison: each turns a problem and its settings into a launch."""
