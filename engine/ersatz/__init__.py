"""Tests of fitting methods on generated histories."""
