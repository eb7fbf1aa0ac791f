"""Games of choices and payoffs, written as data. docs/reference/stages.md has the format."""
