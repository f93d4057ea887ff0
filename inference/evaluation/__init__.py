"""Measuring analyses against labelled clips: an acceptance test, and the paper's section 5."""
