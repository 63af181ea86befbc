# A small head on Google Cloud, and up to four GPU nodes that exist only while trials need them.
# From the root of a checkout, with google-api-python-client installed: ray up cluster/gcp.yaml
cluster_name: gnnsearch
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: gcp
  project_id: my-project # Change this.
  region: us-central1
  availability_zone: us-central1-a
  cache_stopped_nodes: true # `ray down` keeps the head's disk, which holds the results.
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # It runs the driver, and no trials.
    max_workers: 0
    node_config:
      machineType: n2-standard-4
      disks: &disks
        - boot: true
          autoDelete: true
          type: PERSISTENT
          initializeParams:
            diskSizeGb: 100
            # Any image with Python 3.11 or newer and an NVIDIA driver that suits PyTorch's CUDA.
            sourceImage: projects/ubuntu-os-accelerator-images/global/images/family/ubuntu-accelerator-2404-amd64-with-nvidia-580
  gpu:
    resources: {CPU: 4, GPU: 1}
    min_workers: 0
    max_workers: 4
    node_config:
      machineType: g2-standard-4 # It comes with one L4.
      disks: *disks
      scheduling: {preemptible: true, onHostMaintenance: TERMINATE} # The trials of a reclaimed node run again.

file_mounts:
  ~/gnnsearch-source/pyproject.toml: pyproject.toml
  ~/gnnsearch-source/README.md: README.md
  ~/gnnsearch-source/gnnsearch: gnnsearch
  ~/gnnsearch-source/sweeps: sweeps
  ~/gnnsearch-source/dashboards: dashboards

setup_commands:
  - sudo apt-get update && sudo apt-get -o DPkg::Lock::Timeout=600 install -y python3-venv
  - test -d ~/gnnsearch-env || python3 -m venv ~/gnnsearch-env
  - ~/gnnsearch-env/bin/pip install ~/gnnsearch-source
  - grep -q gnnsearch-env ~/.bashrc || echo 'export PATH=~/gnnsearch-env/bin:$PATH' >> ~/.bashrc
head_setup_commands:
  - ~/gnnsearch-env/bin/pip install google-api-python-client

# The dashboard stays on the head's loopback; `ray dashboard` forwards it.
head_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
