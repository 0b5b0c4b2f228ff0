"""Turn pictures, PDFs, documents and e-mail into lines of text for the parsers of typed lists.

Every loader gives the same notation: a table's cells are separated by tabs, an automatically
numbered item starts with "- ", and struck, deleted or hidden text is `~~marked so~~`.
`builder.lists.media_parsing` calls the loaders. Import them lazily: most lists need none.
"""
