# Strimzi makes a Secret of this name, with the password.
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata:
  name: khulasa-kafka
  labels: {strimzi.io/cluster: news}
spec:
  authentication: {type: scram-sha-512}
