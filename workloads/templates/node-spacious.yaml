{{- /* Room for 110 pods and ten times an even share, since all the apps may choose the same zone. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 10 (AddInt .initPods .measurePods)) .Count) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    kubernetes.io/hostname: node-{{.Index}}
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
