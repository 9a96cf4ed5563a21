rule describe:
    """Compute a descriptor's cube: (sample, cell, bin)."""
    input:
        study.inputs("describe"),
    output:
        study.output("describe"),
    params:
        label=study.label("describe"),
    message:
        "describe {params.label}"
    run:
        study.build(output)


rule load:
    """Store features that were computed elsewhere as a cube."""
    input:
        study.inputs("load"),
    output:
        study.output("load"),
    params:
        label=study.label("load"),
    message:
        "load {params.label}"
    run:
        study.build(output)


rule project:
    """Learn a projection from the enrolment images, and apply it."""
    input:
        study.inputs("project"),
    output:
        study.output("project"),
    params:
        label=study.label("project"),
    message:
        "project {params.label}"
    run:
        study.build(output)


rule select:
    """Choose each user's bins from that user's enrolment images."""
    input:
        study.inputs("select"),
    output:
        study.output("select"),
    params:
        label=study.label("select"),
    message:
        "select {params.label}"
    run:
        study.build(output)
