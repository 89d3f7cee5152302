"""The command line, server and dashboard."""
