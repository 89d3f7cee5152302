"""The capital study: the SCR, how sure it is, and the year that causes it."""
