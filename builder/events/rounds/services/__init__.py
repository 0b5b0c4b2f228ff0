"""Writes to rounds, games and Deployments. Each one holds the event's lock."""
