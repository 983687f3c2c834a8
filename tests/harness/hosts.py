"""Several hosts on one machine, each with its own address, name and mounts, and ways to harm them.

A host is a set of namespaces that a `cat` keeps open, so all of it ends with this process.
"""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from harness.cluster import Cluster, Server
from harness.processes import wait_until

HUB = "10.77.0.1"
Mend = Callable[[], None]


def sent_bytes(pid: int) -> int:
    """By the host of that process, to other hosts."""
    lines = Path(f"/proc/{pid}/net/dev").read_text().splitlines()
    return next(int(line.split(":")[1].split()[8]) for line in lines if "eth0:" in line)


class Host:
    def __init__(self, name: str, address: str, hub: "Host | None" = None) -> None:
        self.name = name
        self.address = address
        as_root = os.geteuid() == 0
        own_user = [] if as_root or hub else ["--map-root-user"]
        unshare = ["unshare", *own_user, "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"]
        self._holder = subprocess.Popen(
            [*(hub.prefix if hub else []), *unshare], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._holder.stdout is not None
        assert self._holder.stdout.readline(), "this user may not make namespaces"
        user = [] if as_root else ["--user", "--preserve-credentials"]
        # The hub shares our mounts, and so keeps a command's working folder.
        mounts = ["--mount"] if hub else []
        self.prefix = ["nsenter", "-t", str(self._holder.pid), *user, "--net", "--uts", *mounts]
        self.shell(f"hostname {name} && ip link set lo up")
        if hub:
            peer = f"peer name eth0 netns {self._holder.pid}"
            hub.shell(f"ip link add {name} type veth {peer} && ip link set {name} master eth0 up")
        else:
            self.shell("ip link add eth0 address 02:00:00:00:00:01 type bridge")
        self.shell(f"ip address add {address}/24 dev eth0 && ip link set eth0 up")

    def shell(self, script: str) -> None:
        path = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
        subprocess.run([*self.prefix, "sh", "-c", script], check=True, env=os.environ | path)

    def close(self) -> None:
        self._holder.communicate()

    def listen(self) -> socket.socket:
        """A socket on this host's address, through which our own process can serve the hosts."""
        ours, theirs = socket.socketpair()
        script = (
            f"import socket; made = socket.create_server(('{self.address}', 0), backlog=512);"
            "socket.send_fds(socket.socket(fileno=0), [b'.'], [made.fileno()])"
        )
        with ours, theirs:
            subprocess.run([*self.prefix, sys.executable, "-c", script], stdin=theirs, check=True)
            return socket.socket(fileno=socket.recv_fds(ours, 1, 1)[1][0])

    def hide(self, folder: Path) -> Mend:
        self.shell(f"mount -t tmpfs none '{folder}'")
        return lambda: self.shell(f"umount --lazy '{folder}'")

    def keep_writes(self, folder: Path, spare: Path) -> Mend:
        """It sees `folder`, but what it writes there stays in its own layer, on `spare`."""
        layers = f"lowerdir={folder},upperdir={spare}/upper,workdir={spare}/work"
        self.shell(
            f"mount -t tmpfs none '{spare}' && mkdir '{spare}/upper' '{spare}/work' && "
            f"mount -t overlay none -o '{layers}' '{folder}'"
        )
        return lambda: self.shell(f"umount --lazy '{folder}' '{spare}'")

    def hang(self, folder: Path) -> Mend:
        """As an NFS mount whose server is gone: every call waits until it is mended."""
        daemon = subprocess.Popen(
            [*self.prefix, "bindfs", "-f", "--no-allow-other", folder, folder]
        )
        mounts = Path(f"/proc/{self._holder.pid}/mounts")
        wait_until(lambda: f" {folder} fuse" in mounts.read_text(), "bindfs to mount")
        self.shell(f"ls '{folder}' >/dev/null")
        daemon.send_signal(signal.SIGSTOP)

        def mend() -> None:
            daemon.send_signal(signal.SIGCONT)
            self.shell(f"umount --lazy '{folder}'")
            daemon.terminate()
            daemon.wait()

        return mend

    def firewall(self, action: str = "reject with tcp reset", port: int = 0) -> Mend:
        """Stops TCP with every host but the hub. With `port`, only calls to that."""
        others = f"!= {{ {HUB}, {self.address} }}"
        inward = f"tcp dport {port}" if port else ""
        rules = {"input": f"iif eth0 ip saddr {others} meta l4proto tcp {inward} {action}"}
        if not port:
            rules["output"] = f"ip daddr {others} tcp flags & rst == 0 {action}"
        return self._filter(rules)

    def drop_packets_over(self, size: int) -> Mend:
        return self._filter({"input": f"iif eth0 meta length > {size} drop"})

    def throttle(self, rate: str) -> Mend:
        """Limits what it sends."""
        self.shell(f"tc qdisc add dev eth0 root tbf rate {rate} burst 64k latency 50ms")
        return lambda: self.shell("tc qdisc delete dev eth0 root")

    def _filter(self, rules: dict[str, str]) -> Mend:
        chains = "".join(
            f"chain {hook} {{ type filter hook {hook} priority 0; {rule}; }}; "
            for hook, rule in rules.items()
        )
        self.shell(f"nft 'table ip harm {{ {chains}}}'")
        return lambda: self.shell("nft delete table ip harm")


class SpreadCluster(Cluster):
    """The master and the client are on one host, and each worker is on its own.

    Workers are added one by one, as `host-0`, `host-1` and so on. Of idle ones, the first added
    gets a task first. It takes over a `hub` that is given. Unless it `shares_root`, each worker has
    an empty folder of its own in that place.
    """

    def __init__(
        self,
        root: Path,
        *,
        master_flags: Sequence[object] = (),
        hub: Host | None = None,
        shares_root: bool = True,
        **options: Any,
    ) -> None:
        self.hub = hub or Host("hub", HUB)
        self._shares_root = shares_root
        self.hosts: list[Host] = []
        self._harms = ExitStack()
        flags = ["--listen", f"{HUB}:0", *master_flags]
        super().__init__(root, master_flags=flags, prefix=self.hub.prefix, **options)

    def worker_prefix(self) -> Sequence[str]:
        number = len(self.hosts)
        self.hosts.append(Host(f"host-{number}", f"10.77.0.{10 + number}", self.hub))
        if not self._shares_root:
            self.hosts[-1].hide(self.root)
        return self.hosts[-1].prefix

    def add_worker(self, *flags: object, **options: Any) -> Server:
        worker = super().add_worker(*flags, **options)
        wait_until(lambda: "attached to the master" in worker.log, "a worker to attach")
        return worker

    def harm(self, mend: Mend) -> None:
        """Takes what a Host's method returned, to call it at mend() or close()."""
        self._harms.callback(mend)

    def mend(self) -> None:
        self._harms.close()

    def troubles(self) -> dict[str, str]:
        """What `mrctl workers` holds against each host that it names."""
        return {w["host"]: w["trouble"] for w in self.mrctl.json("workers") if w["trouble"]}

    def close(self) -> None:
        try:
            self.mend()
            super().close()
        finally:
            for host in (*self.hosts, self.hub):
                host.close()
