{{- /* The last gang that has pods takes what is left of them. */ -}}
{{- $left := SubtractInt .Count (MultiplyInt 5 .Index) -}}
apiVersion: example.schedbench.dev/v1
kind: Gang
metadata:
  name: gang-{{.Index}}
spec:
  size: {{if and (gt $left 0) (lt $left 5)}}{{$left}}{{else}}5{{end}}
  timeoutSeconds: 600
