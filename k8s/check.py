"""`make check-k8s`: validate k8s/ against a real API server, and the alerts and the dashboard with promtool.

Needs etcd, kube-apiserver, kubectl, kustomize, openssl and promtool on PATH. The servers listen on loopback.
"""

import argparse
import copy
import gzip
import json
import re
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import yaml

K8S = Path(__file__).parent
MONITORING = K8S / "base/monitoring"
_TOOLS = ("etcd", "kube-apiserver", "kubectl", "kustomize", "openssl", "promtool")
_OPTIONAL_KINDS = {"KafkaUser"}  # checked only if its CRD is given

Resource = dict[str, Any]
Kubectl = Callable[..., str]


class CheckError(Exception):
    pass


def run(*command: str | Path, stdin: str | None = None) -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    if done.returncode:
        raise CheckError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


@contextmanager
def api_server(folder: Path) -> Iterator[Kubectl]:
    with ExitStack() as stack:
        etcd, peer, port = (stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in "abc")
    token, key = secrets.token_hex(16), folder / "accounts.key"
    (folder / "tokens.csv").write_text(f"{token},check,check,system:masters\n")
    run("openssl", "genrsa", "-out", key, "2048")
    config = {
        "current-context": "check",
        "contexts": [{"name": "check", "context": {"cluster": "check", "user": "check"}}],
        "users": [{"name": "check", "user": {"token": token}}],
        "clusters": [
            {
                "name": "check",
                "cluster": {"server": f"https://127.0.0.1:{port}", "certificate-authority": "apiserver.crt"},
            }
        ],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    servers = {
        "etcd": {
            "data-dir": folder / "etcd",
            "listen-client-urls": f"http://127.0.0.1:{etcd}",
            "advertise-client-urls": f"http://127.0.0.1:{etcd}",
            "listen-peer-urls": f"http://127.0.0.1:{peer}",
        },
        "kube-apiserver": {
            "etcd-servers": f"http://127.0.0.1:{etcd}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": port,
            "cert-dir": folder,
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-cluster-ip-range": "10.0.0.0/24",
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "disable-admission-plugins": "ServiceAccount",  # no controller runs to make the default account
        },
    }

    def kubectl(*arguments: str, stdin: str | None = None) -> str:
        return run("kubectl", f"--kubeconfig={folder}/kubeconfig", f"--cache-dir={folder}", *arguments, stdin=stdin)

    with ExitStack() as stack:
        log, processes = stack.enter_context((folder / "log").open("w")), []
        for program, flags in servers.items():
            command = [program, *(f"--{name}={value}" for name, value in flags.items())]
            processes.append(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)))
            stack.callback(processes[-1].kill)
        deadline = time.monotonic() + 240
        while not _succeeds(lambda: kubectl("get", "--raw=/readyz")):
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                raise CheckError(f"the API server did not start:\n{(folder / 'log').read_text()[-2000:]}")
            time.sleep(1)
        yield kubectl


def install_crds(kubectl: Kubectl, files: list[Path]) -> set[str]:
    for file in files:
        text = gzip.decompress(file.read_bytes()).decode() if file.suffix == ".gz" else file.read_text()
        kubectl("create", "--validate=false", "-f", "-", stdin=text)
    wait = partial(kubectl, "wait", "--for=condition=Established", "crd", "--all", "--timeout=120s")
    for _ in range(30):  # kubectl fails at once on a CRD that has no conditions yet
        if _succeeds(wait):
            break
        time.sleep(2)
    return set(kubectl("get", "crd", "-o", "jsonpath={.items[*].spec.names.kind}").split())


def validate(kubectl: Kubectl, resources: list[Resource]) -> None:
    kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=yaml.safe_dump_all(resources))


def pods(value: object) -> Iterator[Resource]:
    """Each pod template as a Pod. A CRD checks only a template's shape, and a Pod is checked in full."""
    if isinstance(value, dict) and "containers" in value:
        yield {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"generateName": "a", "namespace": "khulasa"},
            "spec": value,
        }
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from pods(part)


def check_serve_config(service: Resource) -> None:
    """To the API server, `serveConfigV2` is only a string."""
    from ray.serve.schema import ServeDeploySchema

    from khulasa.serving.service_settings import ServiceSettings

    for application in ServeDeploySchema.model_validate(yaml.safe_load(service["spec"]["serveConfigV2"])).applications:
        ServiceSettings.model_validate(application.args)


def check_kustomization(kubectl: Kubectl, folder: Path, known_kinds: set[str]) -> None:
    resources = list(yaml.safe_load_all(run("kustomize", "build", folder)))
    unchecked = {resource["kind"] for resource in resources} & (_OPTIONAL_KINDS - known_kinds)
    resources = [resource for resource in resources if resource["kind"] not in {*unchecked, "Namespace"}]
    templates = list(pods(resources))
    validate(kubectl, resources + templates)
    misspelt = copy.deepcopy(resources[-1])
    misspelt["spec"]["misspelt"] = 1
    if _succeeds(lambda: validate(kubectl, [misspelt])):
        raise CheckError(f"the API server accepted an unknown field in a {misspelt['kind']}, so it checks too little")
    for resource in resources:
        if resource["kind"] == "RayService":
            check_serve_config(resource)
    note = f"; no CRD for {', '.join(unchecked)}, which is not checked" if unchecked else ""
    print(f"{folder.relative_to(K8S)}: {len(resources)} resources and {len(templates)} restricted pods are valid{note}")


def check_monitoring(folder: Path) -> None:
    run("promtool", "check", "rules", MONITORING / "alerts.yaml")
    run("promtool", "test", "rules", MONITORING / "alerts.test.yaml")
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [re.sub(r"\$\w+", "5m", target["expr"]) for panel in panels for target in panel["targets"]]
    rules = [{"record": f"query{number}", "expr": query} for number, query in enumerate(queries)]
    (folder / "queries.yaml").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    run("promtool", "check", "rules", folder / "queries.yaml")
    print(f"monitoring: the alerts pass their tests, and the dashboard's {len(queries)} queries parse")


def _succeeds(action: Callable[[], object]) -> bool:
    try:
        action()
    except CheckError:
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--crds", required=True, help="A folder of KubeRay's and Strimzi's CRDs: .yaml or .yaml.gz.")
    crds = parser.parse_args().crds
    files = sorted([*Path(crds).glob("*.yaml"), *Path(crds).glob("*.yaml.gz")]) if crds else []
    if not files:
        raise CheckError(f"no CRDs in {crds!r}; run `make check-k8s CRDS=FOLDER` with those of KubeRay and Strimzi")
    if missing := [tool for tool in _TOOLS if not shutil.which(tool)]:
        raise CheckError(f"not on PATH: {', '.join(missing)}; docs/operations.md says where to get them")
    with tempfile.TemporaryDirectory(prefix="khulasa-k8s-") as name:
        check_monitoring(Path(name))
        with api_server(Path(name)) as kubectl:
            kinds = install_crds(kubectl, files)
            kubectl("create", "-f", str(K8S / "base/namespace.yaml"))
            kubectl("label", "namespace", "khulasa", "pod-security.kubernetes.io/enforce=restricted")
            for folder in [*sorted((K8S / "overlays").iterdir()), K8S / "kafka"]:
                check_kustomization(kubectl, folder, kinds)


if __name__ == "__main__":
    try:
        main()
    except CheckError as error:
        sys.exit(str(error))
