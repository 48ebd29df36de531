"""Doucet's models of a time series: white noise, an autoregression, and sinusoids of unknown frequencies."""
