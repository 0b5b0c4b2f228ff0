"""Write operations on saved parties."""
