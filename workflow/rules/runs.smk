# One job for each side and shard. A fault in a program is data, not a failed job.


wildcard_constraints:
    pair=r"[\w.-]+",
    shard=r"\d+",


rule datasets:
    output:
        plan.work + "/{pair}/datasets-{shard}.bin",
    log:
        plan.logs + "/{pair}/datasets-{shard}.log",
    shell:
        "{plan.job} datasets {wildcards.pair} {wildcards.shard} 2> {log:q}"


rule r:
    input:
        plan.inputs("r"),
    output:
        plan.work + "/{pair}/r-{shard}.bin",
    log:
        plan.logs + "/{pair}/r-{shard}.log",
    shell:
        "{plan.job} r {wildcards.pair} {wildcards.shard} 2> {log:q}"


rule python:
    input:
        plan.inputs("python"),
    output:
        plan.work + "/{pair}/python-{shard}.bin",
    log:
        plan.logs + "/{pair}/python-{shard}.log",
    shell:
        "{plan.job} python {wildcards.pair} {wildcards.shard} 2> {log:q}"
