"""Why a quantity differs, where it does, and the smallest table that shows it."""
