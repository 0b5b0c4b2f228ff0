"""Parse and write lists. This package does not access the database."""
