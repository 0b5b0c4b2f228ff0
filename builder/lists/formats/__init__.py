"""Eldfall's own list formats: the JSON document, the code, the PDF attachment, text and CSV."""
