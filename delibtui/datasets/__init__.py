"""Datasets: named sets of games, as readable JSON files."""
