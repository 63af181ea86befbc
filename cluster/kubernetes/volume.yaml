# Holds the sweep file, the graph and the results. It outlives the pods.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gnnsearch
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
