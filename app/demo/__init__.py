"""A fictional insurer, to show the product with."""
