"""Agreement within Monte Carlo error."""
