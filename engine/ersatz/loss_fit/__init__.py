"""The `loss-fit` study: fitting methods tried on the user's own history."""
