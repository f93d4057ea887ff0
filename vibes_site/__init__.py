"""The site: settings, servers and the `vibes` command."""
