apiVersion: v1
kind: Service
metadata:
  name: topicwire
spec:
  selector: { app.kubernetes.io/name: topicwire }
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
