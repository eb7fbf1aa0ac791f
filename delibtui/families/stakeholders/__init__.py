"""Stakeholders: several parties with secret scores negotiate one deal over several issues."""
