"""Parsers for lists that people or other programs wrote: text, tables and Guild Hall files."""
