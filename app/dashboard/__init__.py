"""The pages: a thin face on the services."""
