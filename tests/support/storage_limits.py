"""Use up a network's storage limit."""

from builder.guards import ratelimit, storage


def exhaust_limit(limit, kilobytes_left=0):
    """Use up `limit` for the test client's address, as other processes would, and read it here."""
    slot = ratelimit.get_counter_slot(limit, "127.0.0.1")
    total = ratelimit.increment_counter(slot, limit.max_count - kilobytes_left)
    storage.usage_by_slot[slot.number] = storage.CounterUsage(slot.period, total * 1024)
