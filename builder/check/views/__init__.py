"""Views for checking a list and for opening a party from a link."""
