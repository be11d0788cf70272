# One replica learns and labels, and the other stands by.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../leaders]
components: [../pipeline]
