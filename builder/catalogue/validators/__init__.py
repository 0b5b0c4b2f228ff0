"""Validation that a pack or a draft must pass before it is published."""
