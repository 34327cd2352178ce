apiVersion: v1
kind: Namespace
metadata:
  name: khulasa
  labels:
    pod-security.kubernetes.io/warn: restricted
