"""Parse the files and codes of other list builders. This site never writes them."""
