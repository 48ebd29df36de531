"""The record, shown to people and to other programs."""
