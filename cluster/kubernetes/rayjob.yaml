# One sweep on a Ray cluster that exists for its length. Needs KubeRay 1.6 or newer, and volume.yaml.
# Only the head mounts the volume: workers get all that they need through Ray.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: gnnsearch
spec:
  entrypoint: gnnsearch run /data/sweep.yaml --workspace /data/runs
  shutdownAfterJobFinishes: true
  ttlSecondsAfterFinished: 600
  rayClusterSpec:
    rayVersion: "2.61.0"
    authOptions: {mode: token}
    headGroupSpec:
      rayStartParams: {num-cpus: "0"} # It runs the driver, and no trials.
      template:
        spec:
          securityContext: {fsGroup: 1000}
          containers:
            - name: head
              image: &image registry.example.com/gnnsearch:latest # Change this: built from cluster/Dockerfile.
              env:
                - {name: GNNSEARCH_CACHE, value: /data/cache}
              envFrom:
                - secretRef: {name: mlflow, optional: true} # MLFLOW_TRACKING_URI, and any credentials.
              resources:
                limits: {cpu: "2", memory: 8Gi}
              volumeMounts:
                - {name: data, mountPath: /data}
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: gnnsearch}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: *image
                resources:
                  limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
