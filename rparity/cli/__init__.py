"""The `rparity` command."""
