# From the root of a checkout: docker build -f cluster/Dockerfile -t gnnsearch .
# PyTorch's wheel brings CUDA, so a GPU host needs only its driver and the NVIDIA container toolkit.
FROM python:3.12-slim

# KubeRay's health checks call wget.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends wget && rm -rf /var/lib/apt/lists/*

WORKDIR /source
COPY pyproject.toml README.md ./
COPY gnnsearch gnnsearch
COPY sweeps sweeps
COPY dashboards dashboards
RUN pip install --no-cache-dir . "psycopg2-binary>=2.9,<3" \
    && useradd --create-home --uid 1000 gnnsearch \
    && install -d -o gnnsearch /data

ENV RAY_USAGE_STATS_ENABLED=0 MLFLOW_DISABLE_TELEMETRY=true
USER 1000
WORKDIR /data
CMD ["gnnsearch", "--help"]
