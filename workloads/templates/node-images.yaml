{{- /* Room for 110 pods and twice an even share, so that all fit at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 2 (AddInt .initPods .measurePods)) .Count) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{MultiplyInt $room 100}}m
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
