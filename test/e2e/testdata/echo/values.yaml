security: {runAsNonRoot: true}
a: {a: default, b: {a: default}}
b: [default]
