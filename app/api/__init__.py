"""The HTTP interface: a thin face on the services."""
