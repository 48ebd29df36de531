"""Running programs in worker processes, one data set unaffected by another."""
