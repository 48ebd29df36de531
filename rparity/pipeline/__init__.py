"""The Snakemake pipeline: its plan, its jobs, and what is stale."""
