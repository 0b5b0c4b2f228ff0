"""Sign-up, login, and management of a user's own data."""
