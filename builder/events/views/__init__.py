"""Views of an event. `base` has the access-control decorators."""
