"""Tests of each link in a capital model."""
