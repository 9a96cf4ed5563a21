rule evaluate:
    """Measure the error rates and their intervals."""
    input:
        study.inputs,
    output:
        study.output("evaluate"),
    log:
        study.log("evaluate"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=300),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.evaluate import evaluate

        study.build(evaluate, wildcards, output, log, threads)


rule report:
    """Write the tables, figures and page."""
    input:
        study.inputs,
    output:
        study.output("report"),
    log:
        study.log("report"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=300),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.engine.reporting import report

        study.build(report, wildcards, output, log, threads)


rule publish:
    """Put the finished report in the output folder, in place of the last one."""
    input:
        study.report,
    output:
        **study.published,
    log:
        study.run.output.logs / "publish.log",
    localrule: True
    resources:
        mem_mb=600,
    message:
        "publish the results"
    run:
        study.publish(log)


rule break_down:
    """Measure the error rates by group and by quality."""
    input:
        study.inputs,
    output:
        study.output("break_down"),
    log:
        study.log("break_down"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=300),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.break_down import break_down

        study.build(break_down, wildcards, output, log, threads)
