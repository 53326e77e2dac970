{{- $pod := index .pods .Index -}}
apiVersion: v1
kind: Pod
metadata: {{JSON $pod.metadata}}
spec:
  nodeName: {{JSON $pod.node}}
{{- range $key, $value := index .specs (Int $pod.spec)}}
  {{$key}}: {{JSON $value}}
{{- end}}
