"""Mortality in continuous time, on individual records."""
