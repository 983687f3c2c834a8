# The cluster of ../kubernetes with no shared volume: all its data is in S3. docs/deploying.md has
# the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: millrace
resources:
  - ../kubernetes

# No s3.env is shipped. It has a NAME=VALUE on each line: AWS's variables, and MR_SCRATCH_DIR.
secretGenerator:
  - name: millrace-s3
    envs:
      - s3.env

patches:
  - path: pod.yaml
    target:
      kind: StatefulSet|Deployment
  - target:
      kind: StatefulSet
    patch: |
      - op: test
        path: /spec/template/spec/containers/0/args/4
        value: --scratch-dir=/data/.millrace/scratch
      - op: replace
        path: /spec/template/spec/containers/0/args/4
        value: --scratch-dir=$(MR_SCRATCH_DIR)
  - patch: |
      $patch: delete
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
