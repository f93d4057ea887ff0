"""Messages to other systems: queued in `outbox`, sent by `sending`."""
