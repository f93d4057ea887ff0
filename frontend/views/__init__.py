"""One module for each part of the console. Views hold no rules: they call the services that the API calls."""
