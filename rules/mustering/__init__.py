"""Mustering: computing a model's final values from its profile, mount, choices and upgrades."""
