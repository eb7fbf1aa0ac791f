"""Games as deterministic scripts: events, views, move schemas and the loop that drives them."""
