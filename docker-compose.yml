# A trial on one machine: Kafka on localhost:9092, metrics on :9464 and Prometheus on :9090.
name: topicwire

x-trial-credentials: &trial-credentials
  AWS_ACCESS_KEY_ID: topicwire
  AWS_SECRET_ACCESS_KEY: not-a-secret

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
      # Ready once the bucket exists.
      test: >-
        printf 's3.bucket.create -name snapshots\n' | weed shell >/dev/null 2>&1;
        printf 's3.bucket.list\n' | weed shell | grep -q snapshots
      interval: 60s
      timeout: 30s
      start_period: 90s
      start_interval: 3s

  topicwire:
    build: { context: ., dockerfile: deploy/Dockerfile }
    depends_on:
      kafka: { condition: service_healthy }
      s3: { condition: service_healthy }
    ports: ["127.0.0.1:9464:9464"]
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      <<: *trial-credentials
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_REGION: us-east-1
      TOPICWIRE_BROKERS: kafka:19092
      TOPICWIRE_INPUT_TOPIC: articles
      TOPICWIRE_OUTPUT_TOPIC: assignments
      TOPICWIRE_STATE: s3://snapshots/news

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro"]

volumes:
  kafka:
  s3:
