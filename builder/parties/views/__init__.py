"""Views of saved parties."""
