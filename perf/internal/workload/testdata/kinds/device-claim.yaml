metadata: {generateName: gpu-}
spec:
  devices:
    requests: [{name: gpu, exactly: {deviceClassName: gpu}}]
