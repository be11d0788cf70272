# What is particular to your pipeline. Both layouts use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
images:
  - { name: topicwire, newName: registry.example/topicwire, newTag: 0.1.0 }
configMapGenerator:
  - name: topicwire-settings
    literals:
      - TOPICWIRE_BROKERS=kafka.example:9093
      - TOPICWIRE_INPUT_TOPIC=articles
      - TOPICWIRE_OUTPUT_TOPIC=assignments
      - TOPICWIRE_STATE=s3://bucket/news
      - TOPICWIRE_KAFKA_CONFIG=/etc/topicwire/kafka/client.properties
      - AWS_REGION=us-east-1
  - name: topicwire-kafka
    files: [client.properties]
