"""Meeting scheduling: private calendars, one common slot and a leader that is code."""
