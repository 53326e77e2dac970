metadata:
  name: worker-{{.Index}}
spec:
  schedulingGroup:
    podGroupName: job-{{Mod .Index .groups}}
  containers: [{name: worker, image: worker}]
