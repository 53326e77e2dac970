metadata:
  name: job-{{.Index}}
spec:
  schedulingPolicy: {gang: {minCount: 5}}
