"""Failures whose message is written for the user."""


class InputError(Exception):
    """An input cannot be analysed. The message names the file and the cause."""


class DetectorUnavailableError(Exception):
    """No detector could be loaded. The message says how to supply one."""
