"""Calls the API server with plain JSON. The Kubernetes client's typed APIs would take a second to import."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import urllib3
import yaml
from kubernetes import client, config

from graphfarm.client.errors import ClusterError

Object = dict[str, Any]

_TIMEOUT = 30
_CONNECT_TIMEOUT = 5
_OWN_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class Connection:
    def __init__(self, context: str | None, kubeconfig: str | os.PathLike[str] | None) -> None:
        self.configuration = client.Configuration()
        try:
            self.namespace = _load(self.configuration, context, kubeconfig)
        except yaml.YAMLError:  # its message would quote the file, which holds secrets
            raise ClusterError("the kubeconfig is not YAML") from None
        except (config.ConfigException, OSError, ValueError, TypeError, AttributeError) as error:
            raise ClusterError(f"cannot use the kubeconfig: {error}") from None
        self.configuration.connection_pool_maxsize = 32
        self._client = client.ApiClient(self.configuration)

    def call(self, method: str, path: str, body: Object | list[Object] | None = None, **query: str) -> Object:
        """A PATCH of a list is a JSON patch, and of an object a merge patch."""
        with self.open(method, path, body, query, _TIMEOUT) as response:
            answer: Object = json.loads(response.data)
        return answer

    def lines(self, path: str, patience: float | None = _TIMEOUT, **query: str) -> Iterator[str]:
        """Each as it arrives. It raises after `patience` seconds of silence."""
        with self.open("GET", path, None, query, patience) as response:
            yield from text_lines(response)

    def signed(self, path: str, query: list[tuple[str, str]], headers: Mapping[str, str] = {}) -> tuple[str, Object]:
        """The URL, and headers with a fresh token."""
        _, url, signed, _, _ = self._client.param_serialize(
            "GET", path, query_params=query, header_params=dict(headers), auth_settings=["BearerToken"]
        )
        return url, signed

    @contextmanager
    def open(
        self, method: str, path: str, body: object, query: Mapping[str, str], patience: float | None
    ) -> Iterator[urllib3.BaseHTTPResponse]:
        patch = "" if method != "PATCH" else "json-patch+" if isinstance(body, list) else "merge-patch+"
        url, headers = self.signed(path, list(query.items()), {"Content-Type": f"application/{patch}json"})
        try:
            response = self._client.rest_client.pool_manager.request(
                method,
                url,
                body=None if body is None else json.dumps(body),
                headers=headers,
                timeout=urllib3.Timeout(connect=_CONNECT_TIMEOUT, read=patience),
                retries=urllib3.Retry(3, connect=1, redirect=False, raise_on_status=False),
                preload_content=False,
            )
            with response:
                if response.status >= 300:
                    raise refusal(response.status, response.data)
                yield response
        except (urllib3.exceptions.HTTPError, OSError) as error:
            reason = str(getattr(error, "reason", error)).rpartition("): ")[2]
            raise ClusterError(f"cannot reach the cluster at {self.configuration.host}: {reason}") from None


def text_lines(response: urllib3.BaseHTTPResponse) -> Iterator[str]:
    return (line.decode(errors="replace").removesuffix("\n") for line in response)


def refusal(status: int, body: bytes) -> ClusterError:
    if status == 401:
        return ClusterError("the cluster does not accept your credentials; log in again", status)
    if body.startswith(b'{"kind":"Status"'):
        return ClusterError(json.loads(body)["message"], status)
    if status == 404:
        return ClusterError("this cluster does not know graphfarm; install it, or choose another --context", status)
    return ClusterError(f"the cluster answered {status}: {body[:200].decode(errors='replace').strip()}", status)


def _load(configuration: client.Configuration, context: str | None, kubeconfig: str | os.PathLike[str] | None) -> str:
    """Looks where kubectl does. Gives the default namespace."""
    files = os.fspath(kubeconfig or os.environ.get("KUBECONFIG") or Path.home() / ".kube/config")
    if not any(Path(file).expanduser().is_file() for file in files.split(os.pathsep)):
        if kubeconfig or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
            raise ClusterError(f"there is no kubeconfig at {files}; name one with --kubeconfig or KUBECONFIG")
        config.load_incluster_config(configuration)
        return _OWN_NAMESPACE.read_text()
    merger = config.kube_config.KubeConfigMerger(files)
    loader = config.kube_config.KubeConfigLoader(merger.config, context, config_persister=merger.save_changes)
    loader.load_and_set(configuration)
    return str(loader.current_context["context"].get("namespace") or "default")
