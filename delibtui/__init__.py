"""A workbench for studying how language models deliberate and negotiate."""
