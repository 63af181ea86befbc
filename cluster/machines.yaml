# Your own machines. Each needs sshd, rsync, the same Python (3.11 or newer) and, for GPUs, an NVIDIA driver.
# From the root of a checkout: ray up cluster/machines.yaml
cluster_name: gnnsearch
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.1 # Change these.
  worker_ips: [192.0.2.2, 192.0.2.3]
auth:
  ssh_user: ubuntu
  ssh_private_key: ~/.ssh/gnnsearch # Ray copies it to the head, so make one for this purpose.

file_mounts:
  ~/gnnsearch-source/pyproject.toml: pyproject.toml
  ~/gnnsearch-source/README.md: README.md
  ~/gnnsearch-source/gnnsearch: gnnsearch
  ~/gnnsearch-source/sweeps: sweeps
  ~/gnnsearch-source/dashboards: dashboards

setup_commands:
  - test -d ~/gnnsearch-env || python3 -m venv ~/gnnsearch-env
  - ~/gnnsearch-env/bin/pip install ~/gnnsearch-source
  - grep -q gnnsearch-env ~/.bashrc || echo 'export PATH=~/gnnsearch-env/bin:$PATH' >> ~/.bashrc

# The dashboard stays on the head's loopback; `ray dashboard` forwards it.
head_start_ray_commands:
  - ray stop
  # Ray 2.61's newer autoscaler never starts the workers of a `local` provider.
  - >-
    ulimit -n hard; RAY_enable_autoscaler_v2=0
    ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
