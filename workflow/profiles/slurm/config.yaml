# rparity run PAIR --profile slurm. The output folder, the cache and the Python must be on a shared file system.
executor: slurm
jobs: 100
# A shard whose node was lost is run again, alone.
retries: 2
latency-wait: 30
default-resources:
  mem_mb: 4000
  runtime: 120
