"""Events, their evidence and the change log, and the work that runs the engine."""
