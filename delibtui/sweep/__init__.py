"""Sweeps: from what was asked for, to a plan of episodes, to a pool that plays them."""
