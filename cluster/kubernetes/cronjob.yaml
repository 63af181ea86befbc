# A night in one pod, with a private Ray. Needs volume.yaml. A regression fails the Job, so alert on failed Jobs.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: gnnsearch-nightly
spec:
  schedule: "0 2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2 # A pod that was evicted or failed resumes the night.
      podFailurePolicy:
        rules:
          - action: FailJob # Bad input and a regression would only happen again.
            onExitCodes: {operator: In, values: [2, 3]}
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 120
          securityContext: {fsGroup: 1000}
          containers:
            - name: gnnsearch
              image: registry.example.com/gnnsearch:latest # Change this: built from cluster/Dockerfile.
              command: [gnnsearch, nightly, /data/sweep.yaml, --workspace, /data/runs]
              env:
                - {name: GNNSEARCH_CACHE, value: /data/cache}
              envFrom:
                - secretRef: {name: mlflow, optional: true} # MLFLOW_TRACKING_URI, and any credentials.
              resources:
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: shared-memory, mountPath: /dev/shm} # Ray's object store.
          volumes:
            - name: data
              persistentVolumeClaim: {claimName: gnnsearch}
            - name: shared-memory
              emptyDir: {medium: Memory}
