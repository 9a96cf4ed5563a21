rule stage:
    """Read the photos, cut their regions and store them."""
    input:
        study.inputs("stage"),
    output:
        study.output("stage"),
    params:
        label=study.label("stage"),
    message:
        "stage {params.label}"
    run:
        study.build(output)


rule sheets:
    """Draw the regions that were found on contact sheets."""
    input:
        study.inputs("sheets"),
    output:
        study.output("sheets"),
    params:
        label=study.label("sheets"),
    message:
        "sheets {params.label}"
    run:
        study.build(output)


rule enhance:
    """Enhance the stored images."""
    input:
        study.inputs("enhance"),
    output:
        study.output("enhance"),
    params:
        label=study.label("enhance"),
    message:
        "enhance {params.label}"
    run:
        study.build(output)
