"""The user's cluster, as their kubeconfig names it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import urllib3
from kubernetes import client, config

from graphfarm.api import API_VERSION, GROUP, VERSION
from graphfarm.cli.errors import WrongInput

Object = dict[str, Any]

_TIMEOUT = 30


class Cluster:
    def __init__(self, context: str | None, namespace: str | None) -> None:
        with _explained():
            contexts, current = config.list_kube_config_contexts()
            self._api = client.CustomObjectsApi(config.new_client_from_config(context=context))
        chosen = next((each for each in contexts if each["name"] == context), current)
        self.namespace: str = namespace or chosen["context"].get("namespace", "default")

    def get_run(self, name: str) -> Object:
        with _explained():
            return dict(self._api.get_namespaced_custom_object(*self._runs, name, _request_timeout=_TIMEOUT))

    def create_run(self, stem: str, spec: Object) -> str:
        run = {"apiVersion": API_VERSION, "kind": "GraphRun", "metadata": {"generateName": f"{stem}-"}, "spec": spec}
        with _explained():
            created = self._api.create_namespaced_custom_object(*self._runs, run, _request_timeout=_TIMEOUT)
        return str(created["metadata"]["name"])

    @property
    def _runs(self) -> tuple[str, str, str, str]:
        return GROUP, VERSION, self.namespace, "graphruns"


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except client.ApiException as error:
        raise WrongInput(
            json.loads(error.body)["message"] if str(error.body)[:1] == "{" else str(error.reason)
        ) from None
    except (config.ConfigException, urllib3.exceptions.HTTPError) as error:
        raise WrongInput(f"cannot reach the cluster: {error}") from None
