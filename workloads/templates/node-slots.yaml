{{- /* Room for 110 pods and three times an even share, so that all fit at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 3 (AddInt .initPods .measurePods)) .Count) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    topology.kubernetes.io/zone: zone-{{Mod .Index 3}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{MultiplyInt $room 100}}m
    memory: {{MultiplyInt $room 500}}Mi
    {{- /* The cluster has exactly one slot for every fourth measured pod. */}}
    {{- $slots := DivideInt (AddInt .measurePods 3) 4}}
    example.com/slot: "{{DivideInt (SubtractInt (AddInt $slots .Count -1) .Index) .Count}}"
  conditions:
  - type: Ready
    status: "True"
