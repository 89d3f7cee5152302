"""Importing a page registers its address and callbacks."""

from app.dashboard.pages import account, board, data, dataset, result, reviews, runs, studies, what_if

__all__ = ["account", "board", "data", "dataset", "result", "reviews", "runs", "studies", "what_if"]
