"""Triggers grouped into incidents, whose events open, get their evidence window, and end (section 4.3.1)."""

from inference.proposals.grouping import Proposals

__all__ = ["Proposals"]
