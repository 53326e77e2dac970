spec:
  accessModes: [ReadWriteOncePod]
  capacity: {storage: 2Gi}
  csi: {driver: disks.example.com}
