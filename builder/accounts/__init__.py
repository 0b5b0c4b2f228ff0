"""Users, and guests who own parties through a cookie."""
