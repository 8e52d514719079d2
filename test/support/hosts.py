"""Several hosts on this machine, on a network of their own that has no way out."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

from runs import Failure, Settings, run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "xmpdev")
NETWORK = "10.77.0"
# What runs under this is the first process of its namespace, and all that it starts ends with it.
ISOLATED = ["unshare", "--user", "--map-root-user", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"]


def can_isolate() -> bool:
    return subprocess.run([*ISOLATED, "true"], check=False).returncode == 0


def wait_until(holds: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        if time.monotonic() > deadline:
            raise Failure(f"gave up waiting for {what}")
        time.sleep(0.02)


class Host:
    def __init__(self, name: str, number: int) -> None:
        self.name, self.address, self.cable = name, f"{NETWORK}.{number}", f"cable{number}"
        script = 'hostname "$0" && echo && exec sleep infinity'
        self.holder = subprocess.Popen(["unshare", "--net", "--uts", "sh", "-c", script, name], stdout=subprocess.PIPE)
        assert self.holder.stdout is not None
        self.holder.stdout.readline()
        self.holder.stdout.close()
        self.prefix = ["nsenter", "--target", str(self.holder.pid), "--net", "--uts"]
        run(["ip", "link", "add", self.cable, "type", "veth", "peer", "name", "eth0", "netns", str(self.holder.pid)])
        self.plug()
        for command in (f"address add {self.address}/24 dev eth0", "link set eth0 up", "link set lo up"):
            run([*self.prefix, "ip", *command.split()])

    def traffic(self) -> int:
        """The bytes that it has sent and received."""
        line = next(line for line in Path("/proc/net/dev").read_text().splitlines() if f"{self.cable}:" in line)
        counts = line.split(":")[1].split()
        return int(counts[0]) + int(counts[8])

    def plug(self) -> None:
        run(["ip", "link", "set", self.cable, "master", "switch", "up"])

    def unplug(self) -> None:
        """Its packets vanish, and nobody is told."""
        run(["ip", "link", "set", self.cable, "nomaster"])

    def throttle(self, megabits: int) -> None:
        shaping = ["root", "tbf", "rate", f"{megabits}mbit", "burst", "16k", "latency", "1s"]
        run(["tc", "qdisc", "add", "dev", self.cable, *shaping])
        run([*self.prefix, "tc", "qdisc", "add", "dev", "eth0", *shaping])


class Network:
    """There can be one. It starts this script again in namespaces of its own, and then returns there."""

    def __init__(self) -> None:
        if os.getpid() != 1 or ISOLATED[0] != os.environ.get("ISOLATED_BY"):
            settings = {"ISOLATED_BY": ISOLATED[0], "PATH": os.environ["PATH"] + ":/usr/sbin"}
            os.execvpe(ISOLATED[0], [*ISOLATED, sys.executable, *sys.argv], {**os.environ, **settings})
        self.hosts: list[Host] = []
        run(["mount", "-t", "tmpfs", "tmpfs", "/run"])
        Path("/run/hosts").write_text("127.0.0.1 localhost\n")
        run(["mount", "--bind", "/run/hosts", "/etc/hosts"])
        run(["ip", "link", "add", "switch", "up", "type", "bridge"])

    def add(self, name: str) -> Host:
        self.hosts.append(host := Host(name, len(self.hosts) + 1))
        with Path("/run/hosts").open("a") as names:
            names.write(f"{host.address} {name}\n")
        return host

    def settings(self) -> Settings:
        """Those that let MPI reach the hosts, as it would by ssh."""
        cases = "".join(f'{host.name}) shift; exec {" ".join(host.prefix)} sh -c "$*";;\n' for host in self.hosts)
        agent = Path("/run/enter-host")
        agent.write_text(f'#!/bin/sh\ncase "$1" in\n{cases}esac\nexit 255\n')
        agent.chmod(0o755)
        agents = dict.fromkeys(("OMPI_MCA_plm_rsh_agent", "PRTE_MCA_plm_ssh_agent", "HYDRA_LAUNCHER_EXEC"), str(agent))
        return {**agents, "HYDRA_LAUNCHER": "rsh", "OMPI_MCA_btl": "self,tcp", "UCX_TLS": "self,tcp"}
