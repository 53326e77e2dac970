{{- /* Every fifth node is large. Those alone have room for all the pods, at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 5 (AddInt .initPods .measurePods)) .Count) -}}
{{- $kind := Mod .Index 5 -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
status:
  capacity:
    pods: "{{if eq $kind 1}}1{{else}}{{$room}}{{end}}"
    cpu: {{if eq $kind 2}}1000{{else}}{{MultiplyInt $room 1500}}{{end}}m
    memory: {{if eq $kind 3}}2048{{else}}{{MultiplyInt $room 3584}}{{end}}Mi
    ephemeral-storage: {{if eq $kind 4}}5{{else}}{{MultiplyInt $room 9}}{{end}}Gi
    {{- if eq $kind 0}}
    example.com/gpu: "{{$room}}"
    {{- end}}
  conditions:
  - type: Ready
    status: "True"
