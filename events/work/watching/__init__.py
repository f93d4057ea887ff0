"""Watching live cameras. A `Station` fills a process with watchers, one for each camera that it leases."""
