"""Views for the catalogue's pages."""
