"""`@pto.kernel`: from a Python function to the dialect."""
