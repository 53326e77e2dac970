apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    tier: {{.tier}}
  annotations:
    # Every function that scheduler_perf gives a template.
    whole: "{{AddInt .Index 1.5 "2"}} {{SubtractInt .Count 0.5}} {{MultiplyInt .Index 2.5}} {{DivideInt .Count 4}} {{Mod .Index 3}} {{Int .cpu}}"
    real: "{{AddFloat .Index 0.5}} {{SubtractFloat .cpu 0.25}} {{MultiplyFloat .cpu 1e6}} {{DivideFloat .Count 4}}"
    json: '{{JSON (printf "<%s>" .tier)}}'
spec:
  topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: 1
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {}
    matchLabelKeys: [tier]
  containers:
  - name: app
    image: images.example/app
    resources:
      limits:
        cpu: {{.cpu}}m
