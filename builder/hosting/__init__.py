"""Running the site: the server, static files, background tasks and backups."""
