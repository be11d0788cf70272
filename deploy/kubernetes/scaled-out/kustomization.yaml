# A learner with a standby, and label workers.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../leaders, workers]
components: [../pipeline]
patches:
  - target: { kind: Deployment, labelSelector: app.kubernetes.io/component=leader }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/0/args, value: [run, --role, learn] }
