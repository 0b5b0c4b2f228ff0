"""Operations that write to an event. Concurrent writes are serialized by `versions.lock_event`."""
