"""Read-only pages for the catalogue, the rules and the data sources."""
