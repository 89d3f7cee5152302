"""What a user can do. The API, the dashboard and the command line all come through here."""
