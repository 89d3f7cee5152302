"""A capital model as its file gives it: risk factors, the copula that joins them, and the proxy."""
