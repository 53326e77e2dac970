metadata:
  name: web-{{.Index}}
spec:
  terminationGracePeriodSeconds: {{.grace}}
  containers: [{name: web, image: web}]
