"""Live sources as frames on one increasing clock, with a ring of their packets for evidence."""
