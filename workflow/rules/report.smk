# A mismatch is data too, so the report is written whatever the verdict. Only the last rule fails on it.


rule compare:
    input:
        plan.inputs("record"),
    output:
        plan.work + "/{pair}/record.json",
    log:
        plan.logs + "/{pair}/compare.log",
    localrule: True
    shell:
        "{plan.job} record {wildcards.pair} 2> {log:q}"


rule story:
    input:
        plan.inputs("story"),
    output:
        plan.work + "/{pair}/story.json",
    log:
        plan.logs + "/{pair}/story.log",
    localrule: True
    shell:
        "{plan.job} story {wildcards.pair} 2> {log:q}"


rule report:
    input:
        plan.report_inputs,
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
