# Generated images only: the figures show how biodist works, not how well a method does on people.
output: results/demo

datasets:
  palm:
    generate: {trait: palm, identities: 40}
    protocol: {enrol: 3, probe: 4}
    methods: [lbp-u-8-1, lbp-ri-8-1, ltp-u-16-2, hlbp, ltp-u-8-1-var, fus2]
  knuckle:
    generate: {trait: knuckle, identities: 40}
    protocol: {enrol: 3, probe: 4}
    methods: [lbp-u-8-1, ltp-u-16-2, fus2]
  iris:
    generate: {trait: iris, identities: 20, samples: 2}
    region: iris
    on_failure: count
    protocol: {enrol: 2, probe: 2}
    methods: [ilfoe-iris, partition-lbp]
  vein:
    generate: {trait: vein, identities: 20, samples: 2}
    region: vein
    on_failure: count
    protocol: {enrol: 2, probe: 2}
    methods: [ilfoe-vein, partition-lbp]

multimodal:
  iris-and-vein:
    parts: {iris: ilfoe-iris, vein: ilfoe-vein}
    fusion: [feature, product]
