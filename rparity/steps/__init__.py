"""The steps of a comparison. `rparity check`, the Snakemake rules and pytest all call these."""
