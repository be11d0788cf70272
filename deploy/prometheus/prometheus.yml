global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts and the dashboard take each job for one pipeline.
  - job_name: topicwire
    static_configs:
      - targets: ["topicwire:9464"]
