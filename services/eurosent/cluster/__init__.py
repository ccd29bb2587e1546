"""The three services that run the pipeline over Kafka and Redis."""
