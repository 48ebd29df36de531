"""A side is an interpreter and a program. This runs sides in worker processes, each in a workspace of its own."""
