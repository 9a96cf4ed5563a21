rule score:
    """Compare every probe with every user."""
    input:
        study.inputs("score"),
    output:
        study.output("score"),
    params:
        label=study.label("score"),
    message:
        "score {params.label}"
    run:
        study.build(output)


rule classify:
    """Train a classifier on the enrolment images, and score the probes."""
    input:
        study.inputs("classify"),
    output:
        study.output("classify"),
    params:
        label=study.label("classify"),
    message:
        "classify {params.label}"
    run:
        study.build(output)


rule normalise:
    """Normalise each probe's scores over the enrolled users."""
    input:
        study.inputs("normalise"),
    output:
        study.output("normalise"),
    params:
        label=study.label("normalise"),
    message:
        "normalise {params.label}"
    run:
        study.build(output)


rule fuse:
    """Combine the scores of several methods or traits."""
    input:
        study.inputs("fuse"),
    output:
        study.output("fuse"),
    params:
        label=study.label("fuse"),
    message:
        "fuse {params.label}"
    run:
        study.build(output)
