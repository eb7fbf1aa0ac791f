"""Split-evidence questions: two seats each hold a part of what a multi-hop question needs."""
