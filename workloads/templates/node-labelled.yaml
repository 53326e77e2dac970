{{- /* Room for 110 pods and twice an even share, so that all fit at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 2 (AddInt .initPods .measurePods)) .Count) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    kubernetes.io/hostname: node-{{.Index}}
    kubernetes.io/os: linux
    kubernetes.io/arch: {{if eq (Mod .Index 5) 4}}arm64{{else}}amd64{{end}}
    node.kubernetes.io/instance-type: type-{{Mod .Index 4}}
    topology.kubernetes.io/region: region-0
    topology.kubernetes.io/zone: zone-{{Mod .Index 3}}
    example.com/rack: rack-{{Mod .Index 21}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{MultiplyInt $room 100}}m
    memory: {{MultiplyInt $room 500}}Mi
  conditions:
  - type: Ready
    status: "True"
