rule evaluate:
    """Measure the error rates and their intervals."""
    input:
        study.inputs("evaluate"),
    output:
        study.output("evaluate"),
    params:
        label=study.label("evaluate"),
    message:
        "evaluate {params.label}"
    run:
        study.build(output)


rule report:
    """Write the tables, figures and page."""
    input:
        study.inputs("report"),
    output:
        study.output("report"),
    params:
        label=study.label("report"),
    message:
        "report {params.label}"
    run:
        study.build(output)


rule publish:
    """Put the finished report in the output folder, in place of the last one."""
    input:
        study.report,
    output:
        **study.published,
    localrule: True
    message:
        "publish the results"
    run:
        study.publish()
