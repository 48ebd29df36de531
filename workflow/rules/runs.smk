# One job for each step and shard. A fault in a program is data, not a failed job.

CALLS = plan.work + "/{pair}/calls-{shard}.bin"
R_OUTCOMES = plan.work + "/{pair}/r-{shard}.bin"
PYTHON_OUTCOMES = plan.work + "/{pair}/python-{shard}.bin"


wildcard_constraints:
    pair=r"[\w.-]+",
    shard=r"\d+",


rule calls:
    output:
        CALLS,
    log:
        plan.logs + "/{pair}/calls-{shard}.log",
    shell:
        "{plan.job} calls {wildcards.pair} {wildcards.shard} 2> {log:q}"


rule r:
    input:
        calls=CALLS,
    output:
        R_OUTCOMES,
    log:
        plan.logs + "/{pair}/r-{shard}.log",
    shell:
        "{plan.job} r {wildcards.pair} {wildcards.shard} 2> {log:q}"


rule python:
    input:
        calls=CALLS,
        draws_to_replay=plan.if_needed("python", "r", R_OUTCOMES),
    output:
        PYTHON_OUTCOMES,
    log:
        plan.logs + "/{pair}/python-{shard}.log",
    shell:
        "{plan.job} python {wildcards.pair} {wildcards.shard} 2> {log:q}"
