"""Only the callable that a released migration of `builder.events.rounds` imports."""
