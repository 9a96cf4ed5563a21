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
