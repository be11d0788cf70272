apiVersion: 1
providers:
  - name: topicwire
    type: file
    options: { path: /etc/grafana/dashboards }
