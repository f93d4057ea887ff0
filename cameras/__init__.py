"""Cameras, clips and tracks."""
