apiVersion: v1
kind: Pod
metadata:
  name: pod-{{.Index}}
  labels:
    app: slots
spec:
  priority: {{.priority}}
  {{- /* PodTopologySpread then follows each trial eviction. The skew allowed is too large to keep a pod out. */}}
  {{- if and (gt (Int .priority) 0) (eq (Mod .Index 8) 0)}}
  topologySpreadConstraints:
  - topologyKey: topology.kubernetes.io/zone
    maxSkew: {{.Count}}
    whenUnsatisfiable: DoNotSchedule
    labelSelector:
      matchLabels:
        app: slots
  {{- end}}
  # No kubelet is there to end an evicted pod.
  terminationGracePeriodSeconds: 0
  containers:
  - name: pause
    image: images.example/pause:v1
    resources:
      limits:
        cpu: 100m
        memory: 500Mi
        {{- /* A pod that preempts goes to its nominated node unscored, so most do not. */}}
        {{- if eq (Mod .Index 4) 0}}
        example.com/slot: "1"
        {{- end}}
