{{- /* Room for 110 pods and twice an even share, so that all fit at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 2 (AddInt .initPods .measurePods)) .Count) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
spec:
  taints:
  {{- if gt (Mod .Index 5) 2}}
  - {key: example.com/dedicated, value: team-{{Mod .Index 5}}, effect: NoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 3) 2}}
  - {key: example.com/spot, effect: PreferNoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 6) 5}}
  - {key: example.com/retiring, effect: PreferNoSchedule}
  {{- end}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{MultiplyInt $room 100}}m
    memory: {{MultiplyInt $room 500}}Mi
  conditions:
  - type: Ready
    status: "True"
