"""Starts a private Ray on this machine, or joins a cluster."""

import logging
import os
import secrets
import shutil
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from gnnsearch.errors import GnnsearchError, InputError

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_AIR_NEW_OUTPUT": "0",
    "RAY_TRAIN_COUNT_PREEMPTION_AS_FAILURE": "1",  # Every lost trial goes to the supervisor.
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_DISABLE_STRICT_METRIC_CHECKING": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000000",
    "TUNE_MAX_PENDING_TRIALS_PG": "10000",  # The searcher sets the real limit.
    "TUNE_WARN_INSUFFICENT_RESOURCE_THRESHOLD_S": "1000000000",
}
UNUSED_SERVICES = ("start_api_server", "start_monitor", "start_log_monitor")
"""A private Ray needs no dashboard, autoscaler or log relay. They take seconds to start, and the dashboard's process
asks the cloud providers' metadata addresses about the machine even when it is switched off."""
CONNECT_SECONDS = 10


def lasting(workspace: Path) -> Path:
    """A Ray job runs in a copy of its working directory that Ray deletes, so there the workspace goes under home."""
    return Path.home() / workspace if Path.cwd().match("runtime_resources/working_dir_files/*") else workspace


@contextmanager
def connected(address: str | None) -> Iterator[None]:
    """Ray for the length of the block. One that the calling program has started is used, and left running."""
    import ray  # Before the settings, or it announces its log level.

    address = address or os.environ.get("RAY_ADDRESS") or "local"
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, SETTINGS))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        if not ray.is_initialized():
            # Ray would print a paragraph about each lost worker, even in a quiet sweep.
            stack.enter_context(patch("ray._private.worker.print_to_stdstream", lambda *args, **kwargs: None))
            # Under `uv run` it would upload the current directory, and have each worker build an environment.
            stack.enter_context(patch("ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV", False))
            if address == "local":
                _start(stack)
            else:
                _join(address)
            stack.callback(ray.shutdown)
        yield


def _start(stack: ExitStack) -> None:
    import ray
    from ray._private import node, ray_constants, services

    # Socket paths are short, so this cannot lie in the workspace or under a long TMPDIR.
    scratch = tempfile.mkdtemp(prefix="gnnsearch-", dir=os.environ.get("RAY_TMPDIR", "/tmp"))
    stack.callback(shutil.rmtree, scratch, ignore_errors=True)
    # Single-node mode: every service listens on loopback. Ray reads the variable once, when it is imported.
    stack.enter_context(patch.dict(os.environ, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"))
    stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
    if sys.platform == "linux":  # Elsewhere Ray needs the shared process group to clean up after a crash.
        # `timeout` and job schedulers signal the whole group, and without Ray the sweep could not end in order.
        stack.enter_context(patch.object(services, "ConsolePopen", partial(services.ConsolePopen, process_group=0)))
    _create_token()
    with ExitStack() as starting:
        for service in UNUSED_SERVICES:
            starting.enter_context(patch.object(node.Node, service))
        # As if the dashboard were not installed, so that the node's agent loads none of it.
        starting.enter_context(patch("ray._private.utils.get_dashboard_dependency_error", ImportError))
        launch = node.Node.start_ray_processes

        def launch_and_import(head: node.Node) -> None:
            launch(head)
            import_module("gnnsearch.search.tuning")  # Ray would now only wait, for two seconds, for its agents.

        starting.enter_context(patch.object(node.Node, "start_ray_processes", launch_and_import))
        ray.init(
            address="local",
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.CRITICAL,
            _temp_dir=scratch,
            _system_config={"enable_metrics_collection": False},
        )


def _create_token() -> None:
    """Does what Ray would do on a first start, without its log line."""
    file = Path.home() / ".ray" / "auth_token"
    if not (file.exists() or os.environ.keys() & {"RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"}):
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=file.parent) as token:
                token.write(secrets.token_hex(32))
                token.flush()
                os.link(token.name, file)  # Fails if another sweep was first, whose token must stay.


def _join(address: str) -> None:
    import ray

    host, _, port = address.rpartition(":")
    if address != "auto" and ("://" in address or not host or not port.isdecimal()):
        raise InputError(
            f"the Ray address {address} is neither HOST:PORT nor auto. "
            "From outside the cluster, use `ray job submit`; for this machine alone, give --address local"
        )
    try:
        if host:  # Ray would keep trying for minutes.
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        ray.init(address=address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise GnnsearchError(f"could not join the Ray cluster at {address}: {error}") from None
