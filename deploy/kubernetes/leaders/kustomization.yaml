# The replicas that stand for election. Both layouts share them, so that applying the other one changes over.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../replicas, service.yaml]
labels:
  - pairs: { app.kubernetes.io/component: leader }
    includeSelectors: true
