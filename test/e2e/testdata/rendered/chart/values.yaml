global: {region: north}
tag: v1
greeting: from the chart
size: small
claim: true
track: stable
sessions: {enabled: true, megabytes: 64}
search: {enabled: false}
