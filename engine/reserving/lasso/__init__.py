"""The lasso of McGuire, Taylor and Miller (2021): its basis, its solver and its terms in words."""
