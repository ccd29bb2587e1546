# `docker compose up -d` starts the whole cluster. See docs/deployment.md.
name: eurosent

x-container: &container
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 10m, max-file: "5"}

x-health: &health
  interval: 10s
  timeout: 8s
  retries: 3
  start_period: 3m

x-eurosent: &eurosent
  <<: *container
  build: {context: ., dockerfile: deploy/Dockerfile}
  init: true
  working_dir: /files
  volumes: ["./deploy/files:/files:ro"]

# A name with no value is passed on from the shell or from .env, if it is set there.
x-settings: &settings
  EUROSENT_KAFKA_SERVERS: kafka:19092
  EUROSENT_HOST: 0.0.0.0
  EUROSENT_DATA_DIR: /tmp/eurosent-data
  EUROSENT_LOG_FORMAT: ${EUROSENT_LOG_FORMAT:-json}
  EUROSENT_LOG_LEVEL:
  EUROSENT_MODEL:
  EUROSENT_TOPICS:
  EUROSENT_STANDALONE_TOPICS:
  EUROSENT_KAFKA_PARTITIONS:
  EUROSENT_KAFKA_KEEP_DAYS:

x-sources: &sources
  EUROSENT_SOURCES:
  EUROSENT_KEYWORDS:
  EUROSENT_JETSTREAM_URLS:
  EUROSENT_FEEDS:
  EUROSENT_POLL_SECONDS:
  EUROSENT_X_BEARER_TOKEN:
  EUROSENT_X_RULES:
  EUROSENT_X_DAILY_POSTS:
  EUROSENT_X_URL:
  EUROSENT_KEEP_X_TEXT_HOURS:
  EUROSENT_MASTODON_URL:
  EUROSENT_MASTODON_TAGS:
  EUROSENT_MASTODON_TOKEN:
  EUROSENT_FILES:

services:
  collector:
    <<: *eurosent
    command: collector --port 8051
    environment:
      <<: [*settings, *sources]
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -sS, --fail-with-body, --noproxy, "*", "http://127.0.0.1:8051/healthz"]

  processor:
    <<: *eurosent
    command: processor --port 8052
    environment: *settings
    depends_on:
      kafka: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -sS, --fail-with-body, --noproxy, "*", "http://127.0.0.1:8052/healthz"]

  aggregator:
    <<: *eurosent
    command: aggregator --port 8050 ${WARM_UP:+--warm-up "${WARM_UP}"}
    volumes: ["./deploy/files:/files:ro", "history:/history"]
    environment:
      # A warm-up needs to know which sources are on, and `doctor` tries them.
      <<: [*settings, *sources]
      EUROSENT_REDIS_URL: redis://redis:6379/0
      # The only way in from outside is the dashboard service, on loopback.
      EUROSENT_PORT_IS_GUARDED: "true"
      EUROSENT_TOKEN:
      EUROSENT_ALLOWED_HOSTS:
      EUROSENT_ALERTS_PER_YEAR:
      EUROSENT_WARM_UP_SOURCE:
      EUROSENT_WEBHOOK_URL:
      EUROSENT_SLACK_WEBHOOK_URL:
      EUROSENT_DISCORD_WEBHOOK_URL:
      EUROSENT_PING_URL:
      EUROSENT_PING_SECONDS:
      EUROSENT_REPEAT_HORIZON_HOURS:
      EUROSENT_KEEP_TEXT_DAYS:
      EUROSENT_KEEP_BUCKETS_DAYS:
      EUROSENT_KEEP_HISTORY_DAYS:
      EUROSENT_HISTORY_URL: ${EUROSENT_HISTORY_URL:-/history}
      EUROSENT_PRESS_SOURCES:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
    networks: [default, store]
    depends_on:
      kafka: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, curl, -sS, --fail-with-body, --noproxy, "*", "http://127.0.0.1:8050/healthz"]

  # Replicas cannot share a published port, so this passes each connection to one of them.
  dashboard:
    <<: *eurosent
    volumes: []
    working_dir: /tmp
    entrypoint: [socat]
    command: ["TCP4-LISTEN:8049,bind=0.0.0.0,fork,reuseaddr,backlog=64", "TCP4:aggregator:8050"]
    ports: ["127.0.0.1:${DASHBOARD_PORT:-8050}:8049"]
    depends_on: [aggregator]
    healthcheck:
      <<: *health
      test: [CMD, curl, -sS, --fail-with-body, --noproxy, "*", "http://127.0.0.1:8049/healthz"]

  kafka:
    <<: *container
    image: apache/kafka:4.3.1
    environment:
      CLUSTER_ID: eurosentComposeStack0A
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: SERVICES
      KAFKA_LISTENERS: SERVICES://0.0.0.0:19092,HOST://0.0.0.0:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: SERVICES://kafka:19092,HOST://127.0.0.1:${BROKER_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: SERVICES:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 2
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # A topic made by a stray request would lack the settings that the services give it.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # Ten years. By default a group that rests for a week would read its topic again.
      KAFKA_OFFSETS_RETENTION_MINUTES: 5256000
      KAFKA_HEAP_OPTS: -Xms256m -Xmx768m
      # Kafka also logs to files in its container, and never deletes them.
      KAFKA_LOG4J_ROOT_LOGLEVEL: WARN
      KAFKA_LOG4J_LOGGERS: kafka=WARN,org.apache.kafka=WARN,org.apache.kafka.controller=WARN,state.change.logger=WARN
    ports: ["127.0.0.1:${BROKER_PORT:-9092}:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    stop_grace_period: 1m
    healthcheck:
      <<: *health
      # Kafka's own tools would start a JVM for each check.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/19092"]

  redis:
    <<: *container
    image: redis:8.10.1
    user: redis
    # It has no password: it is not published, and only the aggregators share its network.
    command: >-
      redis-server --bind 0.0.0.0 --port 6379 --protected-mode no --dir /data
      --appendonly yes --appendfsync always --save "" --maxmemory-policy noeviction
    networks: [store]
    volumes: ["redis:/data"]
    healthcheck:
      <<: *health
      test: [CMD-SHELL, "redis-cli -h 127.0.0.1 -p 6379 ping | grep -q PONG"]

  prometheus:
    <<: *container
    image: prom/prometheus:v3.13.2
    # Prometheus reads no variables, so the dashboard's token, if any, goes through a file.
    entrypoint: [sh, -c, 'printf %s "$$EUROSENT_TOKEN" > /tmp/token && exec prometheus "$$@"', sh]
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --web.listen-address=0.0.0.0:9090
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --storage.tsdb.retention.size=10GB
    environment:
      EUROSENT_TOKEN:
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *container
    image: grafana/grafana:13.2.3
    entrypoint: [sh, /etc/eurosent/with-secrets.sh, /run.sh]
    environment:
      GF_PATHS_DATA: /var/lib/grafana
      GF_PATHS_PROVISIONING: /etc/eurosent/provisioning
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/eurosent/dashboards/eurosent.json
      GF_SERVER_ROOT_URL: http://127.0.0.1:${GRAFANA_PORT:-3000}/
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      # An update that fails at start-up unloads the Prometheus data source.
      GF_PLUGINS_PREINSTALL_AUTO_UPDATE: "false"
      # Grafana does not start with an empty address. A channel that has none gets a stand-in,
      # and notifications.yml routes none of eurosent's alerts to it.
      WEBHOOK_URL: ${GRAFANA_WEBHOOK_URL:-http://127.0.0.1:3000/unset}
      WEBHOOK_GETS: ${GRAFANA_WEBHOOK_URL:+watcher|monitoring}
      SLACK_URL: ${EUROSENT_SLACK_WEBHOOK_URL:-http://127.0.0.1:3000/unset}
      SLACK_GETS: ${EUROSENT_SLACK_WEBHOOK_URL:+monitoring}
      DISCORD_URL: ${EUROSENT_DISCORD_WEBHOOK_URL:-http://127.0.0.1:3000/unset}
      DISCORD_GETS: ${EUROSENT_DISCORD_WEBHOOK_URL:+monitoring}
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes: ["./deploy/grafana:/etc/eurosent:ro", "grafana:/var/lib/grafana"]
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:3000/api/health"]

networks:
  store: {internal: true}

volumes:
  history:
  kafka:
  redis:
  prometheus:
  grafana:
