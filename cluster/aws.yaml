# A small head on AWS, and up to four GPU nodes that exist only while trials need them.
# From the root of a checkout, with boto3 installed: ray up cluster/aws.yaml
cluster_name: gnnsearch
auth_mode: token
max_workers: 4
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: true # `ray down` keeps the head's disk, which holds the results.
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0} # It runs the driver, and no trials.
    max_workers: 0
    node_config:
      InstanceType: m6i.xlarge
      # Change this to your region's "Deep Learning Base OSS Nvidia Driver GPU AMI (Ubuntu 24.04)".
      ImageId: &image ami-00000000000000000
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150}}
  gpu:
    resources: {CPU: 4, GPU: 1}
    min_workers: 0
    max_workers: 4
    node_config:
      InstanceType: g6.xlarge
      ImageId: *image
      BlockDeviceMappings: *disk
      InstanceMarketOptions: {MarketType: spot} # The trials of a reclaimed node run again elsewhere.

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
  - ~/gnnsearch-env/bin/pip install boto3

# The dashboard stays on the head's loopback; `ray dashboard` forwards it.
head_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --head --port=6379 --autoscaling-config=~/ray_bootstrap_config.yaml --disable-usage-stats
worker_start_ray_commands:
  - ray stop
  - ulimit -n hard; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
