"""Game content in the database, exposed as one `rules.Catalogue` for each edition."""
