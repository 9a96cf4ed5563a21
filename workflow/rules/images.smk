rule acquire:
    """Decode the photos, cut their regions and store them."""
    input:
        study.inputs,
    output:
        study.output("acquire"),
    log:
        study.log("acquire"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.acquire import acquire

        study.build(acquire, wildcards, output, log, threads)


rule enhance:
    """Enhance the stored images."""
    input:
        study.inputs,
    output:
        study.output("enhance"),
    log:
        study.log("enhance"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=100),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.enhance import enhance

        study.build(enhance, wildcards, output, log, threads)


rule sheets:
    """Draw the regions that were found on contact sheets."""
    input:
        study.inputs,
    output:
        study.output("sheets"),
    log:
        study.log("sheets"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=200),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.engine.contact_sheets import sheets

        study.build(sheets, wildcards, output, log, threads)


rule assess:
    """Measure each image's quality."""
    input:
        study.inputs,
    output:
        study.output("assess"),
    log:
        study.log("assess"),
    threads: study.threads
    resources:
        mem_mb=study.memory(each_thread=100),
        runtime=study.runtime,
    params:
        purpose=study.purpose,
    message:
        "{params.purpose}"
    run:
        from biodist.steps.assess import assess

        study.build(assess, wildcards, output, log, threads)
