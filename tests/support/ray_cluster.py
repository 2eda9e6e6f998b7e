"""A Ray cluster on this machine that speaks to nothing beyond loopback."""

import os
import tempfile
from contextlib import contextmanager
from secrets import token_hex
from unittest import mock

_SETTINGS = {
    # Otherwise Ray finds its own address by opening a socket towards a public one.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
}


@contextmanager
def loopback_only():
    """Sets up any Ray that starts inside it, and yields the folder of its logs.

    Ray's API server asks the clouds' metadata addresses where it runs, even with no dashboard and
    no usage statistics, so it is not started. Ray asks about TPUs only where it finds the device.
    """
    with (
        # Not under pytest's folder, whose path is too long for a socket's name.
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        mock.patch.dict(os.environ, _SETTINGS, RAY_TMPDIR=folder, RAY_AUTH_TOKEN=token_hex()),
        mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        mock.patch("ray._private.node.Node.start_api_server"),
    ):
        yield folder


@contextmanager
def two_nodes():
    """Yields a `ray.cluster_utils.Cluster` with one CPU a node, and the folder of its logs."""
    with loopback_only() as folder:
        from ray.cluster_utils import Cluster

        node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "dashboard_agent_listen_port": 0}
        cluster = Cluster()
        try:
            cluster.add_node(**node, include_dashboard=False, no_monitor=True)
            cluster.add_node(**node)
            yield cluster, folder
        finally:
            cluster.shutdown()
