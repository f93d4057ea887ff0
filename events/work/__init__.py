"""One module for each kind of job in `events.kinds`. Only these run the engine."""
