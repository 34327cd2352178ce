"""Run a program in a network namespace that has only loopback, and record every address that it tries."""

import ipaddress
import re
import shutil
import subprocess

from tests.brokers.server import skip_or_fail

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def require_isolation(*tools):
    missing = [tool for tool in ("unshare", "ip", *tools) if not shutil.which(tool)]
    if missing or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        skip_or_fail(f"needs {', '.join(missing) or 'permission to create a network namespace'}")


def traced(command, trace):
    calls = "trace=connect,sendto,sendmsg,sendmmsg"
    return [*ISOLATED, "strace", "--follow-forks", "--seccomp-bpf", "-e", calls, "-s", "0", "-o", str(trace), *command]


def addresses_tried(trace):
    found = re.findall(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"', trace.read_text())
    return {ipaddress.ip_address((v4 or v6).removeprefix("::ffff:")) for v4, v6 in found}
