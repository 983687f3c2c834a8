# What changes in both the master's pod and the workers'. The kustomization picks the targets.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  template:
    spec:
      containers:
        - name: millrace
          workingDir: /tmp
          envFrom:
            - secretRef: {name: millrace-s3}
          env:
            # Named here too, so that the pod does not start without it.
            - name: MR_SCRATCH_DIR
              valueFrom:
                secretKeyRef: {name: millrace-s3, key: MR_SCRATCH_DIR}
          volumeMounts:
            - {mountPath: /data, $patch: delete}
      volumes:
        - {name: data, $patch: delete}
