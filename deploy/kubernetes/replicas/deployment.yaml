apiVersion: apps/v1
kind: Deployment
metadata:
  name: topicwire
spec:
  replicas: 2
  # A new replica is ready once it stands by or works, and only then does an old one stop.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: { app.kubernetes.io/name: topicwire }
  template:
    metadata:
      labels: { app.kubernetes.io/name: topicwire }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      # topicwire exits within 25 s of SIGTERM.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      # A Service named topicwire-metrics would otherwise set TOPICWIRE_METRICS_PORT.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: topicwire }
      containers:
        - name: topicwire
          image: topicwire
          args: [run]
          envFrom:
            - configMapRef: { name: topicwire-settings }
            - secretRef: { name: topicwire-credentials }
          ports:
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: kafka, mountPath: /etc/topicwire/kafka, readOnly: true }
            - { name: tls, mountPath: /etc/topicwire/tls, readOnly: true }
      volumes:
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
        - name: kafka
          configMap: { name: topicwire-kafka }
        - name: tls
          secret: { secretName: topicwire-tls, optional: true }
