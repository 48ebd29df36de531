"""Methods for any model, from the draws of any sampler."""
