"""Cards: their content, their layout, and their rendering to HTML and PDF."""
