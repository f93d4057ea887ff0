class ConflictError(Exception):
    """The request was sound, but its subject has moved on. The message says how."""
