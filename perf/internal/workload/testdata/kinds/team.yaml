apiVersion: example.com/v1
kind: Team
metadata:
  name: team-{{.Index}}
spec:
  size: {{.size}}
