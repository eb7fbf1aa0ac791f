"""Bargaining by stacked alternating offers."""
