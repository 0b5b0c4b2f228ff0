"""Saved parties: the editor, sharing, exports, rosters, advice and the collection."""
