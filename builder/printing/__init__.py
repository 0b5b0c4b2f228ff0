"""Print cards and sheets: HTML to PDF rendering, imposition and caching."""
