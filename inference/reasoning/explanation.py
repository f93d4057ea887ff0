"""What the VLM made of an event."""

from dataclasses import dataclass
from typing import Self

from inference.records import Category, Verdict


@dataclass(frozen=True, slots=True)
class Explanation:
    """`category` is set when confirmed. When unverified, `description` is the measured one and `problem` says why.

    `retryable` means that the same request may succeed later.
    """

    verdict: Verdict
    category: Category | None
    vehicles: tuple[str, ...]
    description: str
    problem: str | None = None
    retryable: bool = False

    @property
    def account(self) -> str:
        """The description, and who was involved."""
        return f"{self.description} Involved: {', '.join(self.vehicles)}." if self.vehicles else self.description

    @classmethod
    def unverified(cls, description: str, problem: str | None = None, *, retryable: bool = False) -> Self:
        return cls(Verdict.UNVERIFIED, None, (), description, problem, retryable)
