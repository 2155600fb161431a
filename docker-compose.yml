# A simulated economy and everything that watches it. See docs/deployment.md.
#   docker compose up --build --scale daemon=3
name: stream-gmm

x-kafka-image: &kafka-image apache/kafka:4.1.1

x-patience: &patience
  interval: 15s
  timeout: 10s
  start_period: 60s

x-stream-gmm: &stream-gmm
  build: .
  # Without an init, process 1 ignores any signal that it has no handler for.
  init: true
  environment:
    STREAM_GMM_KAFKA__BOOTSTRAP_SERVERS: kafka:19092
  depends_on:
    topic:
      condition: service_completed_successfully

services:
  kafka:
    image: *kafka-image
    user: appuser
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      # Kafka's own topics ask for three brokers by default.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    ports:
      - 127.0.0.1:9092:9092
    healthcheck:
      <<: *patience
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  # The daemon never creates its input topic. Six partitions allow up to six busy workers.
  topic:
    image: *kafka-image
    user: appuser
    command: >
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092
      --create --if-not-exists --topic player-transactions --partitions 6
    depends_on:
      kafka:
        condition: service_healthy

  # More than one churn horizon of history, and then events as they happen.
  simulator:
    <<: *stream-gmm
    command: simulate --topic --live --players 12000 --days 40

  daemon:
    <<: *stream-gmm
    restart: unless-stopped
    # Time to flush, save a snapshot and commit.
    stop_grace_period: 60s
    volumes:
      - snapshots:/home/stream-gmm/snapshots
    ports:
      # Docker picks a port for each worker: `docker compose port daemon 9464` names it.
      - 127.0.0.1::9464
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9464/-/healthy")

  # Sign in as `analyst`. The password: docker compose exec console cat console/password
  console:
    <<: *stream-gmm
    restart: unless-stopped
    # Inside a container it must listen beyond loopback, and so it needs a user.
    entrypoint: [sh, -ec]
    command:
      - |
        umask 077
        test -s console/password || python -c "import secrets; print(secrets.token_hex(12))" > console/password
        export STREAM_GMM_CONSOLE__USERS__ANALYST="$$(cat console/password)"
        exec stream-gmm console
    volumes:
      - console:/home/stream-gmm/console
      - snapshots:/home/stream-gmm/snapshots:ro
    ports:
      - 127.0.0.1:9465:9465
    healthcheck:
      <<: *patience
      test:
        - CMD
        - python
        - -c
        - import urllib.request; urllib.request.urlopen("http://127.0.0.1:9465/-/healthy")

  prometheus:
    image: prom/prometheus:v3.5.0
    user: nobody
    restart: unless-stopped
    volumes:
      - ./config/prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090
    healthcheck:
      <<: *patience
      test: [CMD, wget, -qO-, "http://127.0.0.1:9090/-/ready"]

  alertmanager:
    image: prom/alertmanager:v0.28.1
    user: nobody
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --cluster.listen-address=
    volumes:
      - ./config/alertmanager:/etc/alertmanager:ro
      - alertmanager:/alertmanager
    ports:
      - 127.0.0.1:9093:9093
    healthcheck:
      <<: *patience
      test: [CMD, wget, -qO-, "http://127.0.0.1:9093/-/ready"]

  grafana:
    image: grafana/grafana:12.2.1
    user: "472"
    restart: unless-stopped
    environment:
      # Anyone on this machine may look, and nobody can sign in with the default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/stream-gmm.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ./config/grafana/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./config/grafana/datasources:/etc/grafana/provisioning/datasources:ro
    ports:
      - 127.0.0.1:3000:3000
    healthcheck:
      <<: *patience
      test: [CMD, wget, -qO-, "http://127.0.0.1:3000/api/health"]

volumes:
  kafka:
  console:
  snapshots:
  prometheus:
  alertmanager:
