# A mismatch is data too, so the report is written whatever the verdict. Only the last rule fails on it.

RECORD = plan.work + "/{pair}/compare.json"
EXAMPLES = plan.work + "/{pair}/examples.json"
STORY = plan.work + "/{pair}/story.json"


rule compare:
    input:
        calls=plan.all_shards(CALLS),
        r=plan.all_shards(R_OUTCOMES),
        python=plan.all_shards(PYTHON_OUTCOMES),
    output:
        RECORD,
    log:
        plan.logs + "/{pair}/compare.log",
    localrule: True
    shell:
        "{plan.job} compare {wildcards.pair} 2> {log:q}"


rule examples:
    input:
        calls=plan.all_shards(CALLS),
        r=plan.all_shards(R_OUTCOMES),
        python=plan.all_shards(PYTHON_OUTCOMES),
        record=RECORD,
    output:
        EXAMPLES,
    log:
        plan.logs + "/{pair}/examples.log",
    localrule: True
    shell:
        "{plan.job} examples {wildcards.pair} 2> {log:q}"


rule story:
    input:
        calls=plan.all_shards(CALLS),
        r=plan.all_shards(R_OUTCOMES),
        python=plan.all_shards(PYTHON_OUTCOMES),
    output:
        STORY,
    log:
        plan.logs + "/{pair}/story.log",
    localrule: True
    shell:
        "{plan.job} story {wildcards.pair} 2> {log:q}"


rule report:
    input:
        records=plan.all_pairs(RECORD),
        examples=plan.all_pairs(EXAMPLES),
        stories=plan.all_pairs(STORY),
    output:
        plan.reported,
        report(
            plan.out + "/report.html",
            caption="../report/report.rst",
            category="Parity",
        ),
    log:
        plan.logs + "/report.log",
    localrule: True
    shell:
        "{plan.job} report 2> {log:q}"


rule results:
    input:
        plan.everything,


rule verdict:
    input:
        plan.reported,
    output:
        touch(plan.work + "/agreed"),
    log:
        plan.logs + "/verdict.log",
    localrule: True
    shell:
        "{plan.job} verdict 2> {log:q}"
