"""Request limits, error responses and the middleware that applies them."""
