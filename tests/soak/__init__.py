"""A long, paced run against a server that is killed again and again."""
