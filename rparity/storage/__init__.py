"""Files that rparity writes: whole or not at all, and never over a user's own."""
