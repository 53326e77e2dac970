{{- /* Room for 110 pods and twice an even share, so that all fit at any node count. */ -}}
{{- $room := AddInt 110 (DivideInt (MultiplyInt 2 (AddInt .initPods .measurePods)) .Count) -}}
{{- $zone := printf "region-1%c" (AddInt 97 (Mod .Index 3)) -}}
{{- $host := printf "10.%d.%d.10" (Mod (DivideInt .Index 256) 256) (Mod .Index 256) -}}
apiVersion: v1
kind: Node
metadata:
  name: node-{{.Index}}
  labels:
    beta.kubernetes.io/arch: amd64
    beta.kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    kubernetes.io/os: linux
    node.kubernetes.io/instance-type: general-{{Mod .Index 4}}xlarge
    topology.kubernetes.io/region: region-1
    topology.kubernetes.io/zone: {{$zone}}
    topology.disk.example.com/zone: {{$zone}}
    example.com/capacity-type: {{if eq (Mod .Index 4) 1}}spot{{else}}on-demand{{end}}
    example.com/node-pool: pool-{{Mod .Index 5}}
    example.com/node-image: linux-2026-11-03
    example.com/cost-center: platform
  annotations:
    node.alpha.kubernetes.io/ttl: "0"
    volumes.kubernetes.io/controller-managed-attach-detach: "true"
    csi.volume.kubernetes.io/nodeid: '{"disk.example.com":"i-{{printf "%017x" .Index}}"}'
spec:
  providerID: example:///{{$zone}}/i-{{printf "%017x" .Index}}
  unschedulable: {{eq (Mod .Index 10) 7}}
  taints:
  {{- if eq (Mod .Index 5) 3}}
  - {key: example.com/dedicated, value: batch, effect: NoSchedule}
  {{- end}}
  {{- if eq (Mod .Index 4) 1}}
  - {key: example.com/spot, value: "true", effect: PreferNoSchedule}
  {{- end}}
status:
  capacity:
    pods: "{{$room}}"
    cpu: {{MultiplyInt $room 250}}m
    memory: {{MultiplyInt $room 1024}}Mi
    ephemeral-storage: 500Gi
    hugepages-1Gi: "0"
    hugepages-2Mi: "0"
  addresses:
  - {type: InternalIP, address: {{$host}}}
  - {type: Hostname, address: node-{{.Index}}}
  - {type: InternalDNS, address: node-{{.Index}}.region-1.compute.example}
  daemonEndpoints:
    kubeletEndpoint: {Port: 10250}
  conditions:
  - type: MemoryPressure
    status: "False"
    reason: KubeletHasSufficientMemory
    message: kubelet has sufficient memory available
    lastHeartbeatTime: "2026-11-05T10:00:00Z"
    lastTransitionTime: "2026-11-03T08:00:00Z"
  - type: DiskPressure
    status: "False"
    reason: KubeletHasNoDiskPressure
    message: kubelet has no disk pressure
    lastHeartbeatTime: "2026-11-05T10:00:00Z"
    lastTransitionTime: "2026-11-03T08:00:00Z"
  - type: PIDPressure
    status: "False"
    reason: KubeletHasSufficientPID
    message: kubelet has sufficient PID available
    lastHeartbeatTime: "2026-11-05T10:00:00Z"
    lastTransitionTime: "2026-11-03T08:00:00Z"
  - type: Ready
    status: "True"
    reason: KubeletReady
    message: kubelet is posting ready status
    lastHeartbeatTime: "2026-11-05T10:00:00Z"
    lastTransitionTime: "2026-11-03T08:00:20Z"
  nodeInfo:
    architecture: amd64
    operatingSystem: linux
    osImage: Example Linux 2026.11
    kernelVersion: 6.12.0-example
    containerRuntimeVersion: containerd://2.1.0
    kubeletVersion: v1.37.2
    machineID: "{{printf "%032x" .Index}}"
    systemUUID: ec200000-0000-4000-8000-{{printf "%012x" .Index}}
    bootID: b0070000-0000-4000-8000-{{printf "%012x" .Index}}
  images:
  {{- range $i := 20}}
  {{- $image := Mod (AddInt $.Index (MultiplyInt $i 7)) 60}}
  - names:
    - images.example/shop/service-{{$image}}@sha256:{{printf "%064x" $image}}
    - images.example/shop/service-{{$image}}:v2.14.1
    sizeBytes: {{AddInt 50 (MultiplyInt $image 15)}}000000
  {{- end}}
