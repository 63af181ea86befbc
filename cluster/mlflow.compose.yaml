# A team's MLflow server on PostgreSQL:
#   POSTGRES_PASSWORD=... MLFLOW_HOST=10.0.0.5 docker compose -f cluster/mlflow.compose.yaml up -d
# MLflow has no login of its own here, so give MLFLOW_HOST an address on a private network only.
name: mlflow
services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
  mlflow:
    build: {context: .., dockerfile: cluster/Dockerfile}
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    # Clients may use private IP addresses. To use a name, add --allowed-hosts and --cors-allowed-origins.
    command:
      - mlflow
      - server
      - --backend-store-uri=postgresql+psycopg2://mlflow@postgres/mlflow
      - --artifacts-destination=/data/artifacts
      - --host=0.0.0.0
      - --port=5000
    ports: ["${MLFLOW_HOST:-127.0.0.1}:5000:5000"]
    volumes: [artifacts:/data]
volumes:
  database:
  artifacts:
