"""Models as players: configuration, the HTTP client and prompting."""
