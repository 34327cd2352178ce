# An example Kafka for Strimzi, with the names that the RayService expects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: khulasa
resources:
  - kafka.yaml
  - user.yaml
