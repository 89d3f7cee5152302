"""A review as its readers meet it: plain values and rules, with no database."""
