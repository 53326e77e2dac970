{{- /* Of ten nodes, four turn some pods away. The others, which include the first of each zone, have room for all. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 4 (AddInt .initPods .measurePods)) .Count) -}}
{{- $kind := Mod .Index 10 -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    kubernetes.io/hostname: node-{{.Index}}
    kubernetes.io/os: linux
    kubernetes.io/arch: {{if eq $kind 6}}arm64{{else}}amd64{{end}}
    node.kubernetes.io/instance-type: type-{{Mod .Index 4}}
    topology.kubernetes.io/zone: zone-{{Mod .Index 3}}
spec:
  unschedulable: {{eq $kind 7}}
  taints:
  {{- if eq $kind 8}}
  - {key: example.com/dedicated, value: batch, effect: NoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 4) 1}}
  - {key: example.com/spot, effect: PreferNoSchedule}
  {{- end}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{if eq $kind 9}}250{{else}}{{MultiplyInt $room 400}}{{end}}m
    memory: {{MultiplyInt $room 500}}Mi
  conditions:
  - type: Ready
    status: "True"
  images:
  {{- range $i := 20}}
  {{- $image := Mod (AddInt $.Index (MultiplyInt $i 7)) 60}}
  - names: ["images.example/app-{{$image}}:v1"]
    sizeBytes: {{AddInt 50 (MultiplyInt $image 15)}}000000
  {{- end}}
