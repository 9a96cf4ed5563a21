rule describe:
    """Compute a descriptor's cube: (sample, cell, bin)."""
    input:
        study.inputs,
    output:
        study.output("describe"),
    log:
        study.log("describe"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
        gpu=study.gpus,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.describe import describe

        study.build(describe, wildcards, output, log, threads)


rule load:
    """Store features that were computed elsewhere as a cube."""
    input:
        study.inputs,
    output:
        study.output("load"),
    log:
        study.log("load"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=4000),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.load import load

        study.build(load, wildcards, output, log, threads)


rule fit:
    """Learn a projection or a classifier, and store its model."""
    input:
        study.inputs,
    output:
        study.output("fit"),
    log:
        study.log("fit"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=1000),
        runtime=study.runtime,
        gpu=study.gpus,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.fit import fit

        study.build(fit, wildcards, output, log, threads)


rule project:
    """Apply a learnt projection."""
    input:
        study.inputs,
    output:
        study.output("project"),
    log:
        study.log("project"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=500),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.project import project

        study.build(project, wildcards, output, log, threads)


rule select:
    """Choose each user's bins from that user's enrolment images."""
    input:
        study.inputs,
    output:
        study.output("select"),
    log:
        study.log("select"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=100),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.select import select

        study.build(select, wildcards, output, log, threads)


rule degrade:
    """Describe degraded copies of the probes, without storing those."""
    input:
        study.inputs,
    output:
        study.output("degrade"),
    log:
        study.log("degrade"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
        gpu=study.gpus,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.degrade import degrade

        study.build(degrade, wildcards, output, log, threads)
