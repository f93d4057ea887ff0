"""The engine: video in, explained events out. It imports no Django."""
