apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../replicas]
nameSuffix: -workers
labels:
  - pairs: { app.kubernetes.io/component: worker }
    includeSelectors: true
replicas:
  # Up to one for each input partition.
  - { name: topicwire, count: 3 }
patches:
  - target: { kind: Deployment }
    patch: |
      - { op: replace, path: /spec/template/spec/containers/0/args, value: [run, --role, label] }
