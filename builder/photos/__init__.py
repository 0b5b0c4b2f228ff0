"""Players' photos of their own miniatures."""
