"""The ways in which a job can end other than by finishing."""


class PermanentError(Exception):
    """Another attempt would fail in the same way. The message is for the user."""


class TransientError(Exception):
    """A later attempt may succeed. The message is for the user."""


class LeaseLostError(Exception):
    """The job was cancelled or passed to another worker, so this one may write nothing more."""


class WorkerStoppingError(Exception):
    """The worker is shutting down, and hands the job back."""
