"""One table of steps, run by threads or by Snakemake, and what is stale."""
