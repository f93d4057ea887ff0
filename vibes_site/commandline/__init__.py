"""The commands that need no server, database or Django: `vibes analyze` and `vibes evaluate`."""
