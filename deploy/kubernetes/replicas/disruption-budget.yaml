apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: topicwire
spec:
  maxUnavailable: 1
  # Replicas that wait for Kafka must not hold up the draining of a node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: topicwire }
