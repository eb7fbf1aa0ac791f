"""Task allocation: workers and a leader share out tasks under private and public limits."""
