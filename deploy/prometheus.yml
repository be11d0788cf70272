global:
  scrape_interval: 15s

scrape_configs:
  - job_name: topicwire
    static_configs:
      - targets: ["topicwire:9464"]
