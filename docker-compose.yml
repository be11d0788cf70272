# A trial on one machine: Grafana on localhost:3000, topicwire on :9464, Prometheus on :9090 and Kafka on :9092.
name: topicwire

x-trial-credentials: &trial-credentials
  AWS_ACCESS_KEY_ID: topicwire
  AWS_SECRET_ACCESS_KEY: not-a-secret

x-topicwire-image: &topicwire-image
  build: { context: ., dockerfile: deploy/Dockerfile }
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]

services:
  kafka:
    image: apache/kafka:4.1.2
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # The sample feed has no end.
      KAFKA_LOG_RETENTION_HOURS: 24
      KAFKA_LOG_ROLL_HOURS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      # Ready once the input topic exists.
      test: >-
        /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
        --create --if-not-exists --topic articles --partitions 3
      interval: 60s
      timeout: 30s
      start_period: 90s
      start_interval: 3s

  s3:
    image: chrislusf/seaweedfs:4.18
    command: server -s3 -dir=/data -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=50
    volumes: ["s3:/data"]
    environment: *trial-credentials
    healthcheck:
      # Ready once the bucket exists. In its first 15 s, this release holds up every write but the first.
      test: >-
        printf 's3.bucket.create -name snapshots\n' | weed shell >/dev/null 2>&1;
        printf 's3.bucket.list\n' | weed shell | grep -q snapshots && sleep 15
      interval: 60s
      timeout: 30s
      start_period: 90s
      start_interval: 3s

  topicwire:
    <<: *topicwire-image
    depends_on:
      kafka: { condition: service_healthy }
      s3: { condition: service_healthy }
    ports: ["127.0.0.1:9464:9464"]
    stop_grace_period: 30s
    environment:
      <<: *trial-credentials
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_REGION: us-east-1
      TOPICWIRE_BROKERS: kafka:19092
      TOPICWIRE_INPUT_TOPIC: articles
      TOPICWIRE_OUTPUT_TOPIC: assignments
      TOPICWIRE_STATE: s3://snapshots/news
      # The sample has few subjects. Real news wants the default of 100.
      TOPICWIRE_NUM_TOPICS: 8

  feed:
    <<: *topicwire-image
    depends_on:
      kafka: { condition: service_healthy }
    entrypoint: [python, /sample_feed.py]
    command: [--brokers, "kafka:19092", --input-topic, articles]
    volumes: ["./deploy/sample_feed.py:/sample_feed.py:ro"]
    healthcheck: { disable: true }

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.1
    depends_on: [prometheus]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/topicwire.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/topicwire.yml:ro
      - ./deploy/grafana/topicwire.json:/etc/grafana/dashboards/topicwire.json:ro
    environment:
      # Anyone on this machine may look, and there is no account with a default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/topicwire.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_NEWS_NEWS_FEED_ENABLED: "false"

volumes:
  kafka:
  s3:
  prometheus:
