from rparity.cli.snakefile import Workflow

plan = Workflow(config, workflow.is_main_process)


report: "workflow/report/workflow.rst"


rule all:
    input:
        plan.everything,
        f"{plan.work}/agreed",


include: "workflow/rules/runs.smk"
include: "workflow/rules/report.smk"


onstart:
    plan.start()
