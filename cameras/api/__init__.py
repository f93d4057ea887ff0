"""The REST API of cameras."""
