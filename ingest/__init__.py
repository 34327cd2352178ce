"""Articles in and out of files, feeds and Kafka."""
