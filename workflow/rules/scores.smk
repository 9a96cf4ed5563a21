rule score:
    """Compare every probe with every user."""
    input:
        study.inputs,
    output:
        study.output("score"),
    log:
        study.log("score"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=800),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.score import score

        study.build(score, wildcards, output, log, threads)


rule score_pairs:
    """Compare only the listed pairs."""
    input:
        study.inputs,
    output:
        study.output("score_pairs"),
    log:
        study.log("score_pairs"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=800),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.score_pairs import score_pairs

        study.build(score_pairs, wildcards, output, log, threads)


rule load_scores:
    """Pick another tool's scores for the trials, by name."""
    input:
        study.inputs,
    output:
        study.output("load_scores"),
    log:
        study.log("load_scores"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=800),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.load_scores import load_scores

        study.build(load_scores, wildcards, output, log, threads)


rule classify:
    """Score the probes by a learnt classifier."""
    input:
        study.inputs,
    output:
        study.output("classify"),
    log:
        study.log("classify"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=2500),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.classify import classify

        study.build(classify, wildcards, output, log, threads)


rule cross_fit:
    """Take each impostor's scores from a system that never met that subject."""
    input:
        study.inputs,
    output:
        study.output("cross_fit"),
    log:
        study.log("cross_fit"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.cross_fit import cross_fit

        study.build(cross_fit, wildcards, output, log, threads)


rule normalise:
    """Normalise each probe's scores by a cohort of the enrolled users."""
    input:
        study.inputs,
    output:
        study.output("normalise"),
    log:
        study.log("normalise"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.normalise import normalise

        study.build(normalise, wildcards, output, log, threads)


rule weigh:
    """Learn the weights of a weighted sum."""
    input:
        study.inputs,
    output:
        study.output("weigh"),
    log:
        study.log("weigh"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=300),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.weigh import weigh

        study.build(weigh, wildcards, output, log, threads)


rule fit_fusion:
    """Learn a trained fusion from other people's scores, and store its model."""
    input:
        study.inputs,
    output:
        study.output("fit_fusion"),
    log:
        study.log("fit_fusion"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=300),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.fit_fusion import fit_fusion

        study.build(fit_fusion, wildcards, output, log, threads)


rule fuse:
    """Combine the scores of several methods or traits."""
    input:
        study.inputs,
    output:
        study.output("fuse"),
    log:
        study.log("fuse"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=600),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.fuse import fuse

        study.build(fuse, wildcards, output, log, threads)
