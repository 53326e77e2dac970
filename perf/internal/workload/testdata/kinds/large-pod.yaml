apiVersion: v1
kind: Pod
metadata: {generateName: large-}
spec:
  containers: [{name: large, image: large, resources: {requests: {cpu: "3"}}}]
