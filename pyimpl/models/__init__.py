"""The conjugate models of the two lectures."""
