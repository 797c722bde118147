"""bubblewrap, on the host's own programs or on a root file system in a folder."""

import functools
import os
import platform
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaluator import assets
from evaluator.errors import Fault
from evaluator.sandbox import host, selftest
from evaluator.sandbox.job import Backend, Bind, Job
from evaluator.workspace import hand_over, sandbox_user

# Paths on the host are Path objects, so that `_without_root` can tell them from the rest.
Arguments = list[str | Path]

_ISOLATION = (
    "--unshare-all --unshare-user --die-with-parent --new-session --as-pid-1 --clearenv "
    "--uid 1000 --gid 1000 --cap-drop ALL --hostname sandbox"
)
_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_OURS = ("proc", "dev", "sys", "tmp", "stage", "outputs", "scorer", ".nvidia")
_FILES = {
    "/etc/passwd": "runner:x:1000:1000::/tmp:/bin/bash\n",
    "/etc/group": "runner:x:1000:\n",
    "/etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
}
_NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs", "/etc/pki/tls/certs")


class Bubblewrap(Backend):
    name = "bubblewrap"
    executable = "bwrap"
    how_to_install = "Run: sudo apt-get install bubblewrap"

    @functools.cached_property
    def has_overlays(self) -> bool:
        return selftest.overlays_work(self)

    def identify(self, image: str | None) -> str:
        if image is None:
            numpy = (part.source.stem for part in host.numpy() if part.source.suffix != ".libs")
            return f"the host, Python {platform.python_version()}, {max(numpy, key=len)}"
        if not Path(image, "usr").is_dir():
            raise Fault(f"{image} is not a root file system: it has no usr folder.")
        return assets.image_digest(Path(image))

    def command(self, job: Job) -> list[str]:
        arguments: Arguments = [Path(self.program), *_ISOLATION.split()]
        arguments += _host_root(job) if job.image is None else _image_root(Path(job.image))
        arguments += ["--proc", "/proc", "--dev", "/dev"]
        arguments += ["--size", str(job.limits.memory * 2 + (1 << 30)), "--tmpfs", "/dev/shm"]
        for device in job.devices:
            arguments += ["--dev-bind", str(device), str(device)]
        if job.gpus:
            arguments += ["--ro-bind", "/sys", "/sys"]
        for bind in (*_settings_files(job), *job.binds):
            arguments += _bind(bind)
        if job.network:
            arguments.append("--share-net")
        arguments += ["--disable-userns", "--remount-ro", "/dev", "--remount-ro", "/", *self.SHELL]
        if os.geteuid():
            return list(map(str, arguments))
        return _without_root(self.program, arguments, job.home.parent)


def _bind(bind: Bind) -> Arguments:
    if bind.overlay:
        return ["--overlay-src", bind.source, "--overlay", *bind.overlay, bind.target]
    return ["--bind" if bind.writable else "--ro-bind", bind.source, bind.target]


def _mirror(paths: Iterable[Path], root: Path) -> Arguments:
    arguments: Arguments = []
    for path in paths:
        target = f"/{path.relative_to(root)}"
        if path.is_symlink():
            arguments += ["--symlink", os.readlink(path), target]
        else:
            arguments += _bind(Bind(path, target))
    return arguments


def _host_root(job: Job) -> Arguments:
    arguments = _mirror(host.system(), Path("/"))
    for path in map(str, host.masked(job.hidden)):
        arguments += ["--tmpfs", path, "--remount-ro", path]
    for bind in host.numpy():
        arguments += _bind(bind)
    for name in ("python", "python3"):
        arguments += ["--symlink", str(host.INTERPRETER), f"{host.VENV}/bin/{name}"]
    return [*arguments, "--setenv", "PATH", f"{host.VENV}/bin:{_PATH}"]


def _image_root(image: Path) -> Arguments:
    """Entry by entry, since a read-only root would have no place for our mounts."""
    top = [path for path in sorted(image.iterdir()) if path.name not in (*_OURS, "etc")]
    replaced = {Path(name).parts[2] for name in (*_FILES, "/etc/resolv.conf")}
    settings = [path for path in sorted(image.glob("etc/*")) if path.name not in replaced]
    return [*_mirror([*top, *settings], image), "--setenv", "PATH", _PATH]


def _settings_files(job: Job) -> Iterator[Bind]:
    files = dict(_FILES)
    if job.image is None:
        files[f"{host.VENV}/pyvenv.cfg"] = f"home = {host.INTERPRETER.parent}\n"
    for target, text in files.items():
        source = job.home / Path(target).name
        source.write_text(text)
        hand_over(source, 0o644)
        yield Bind(source, target)
    if job.network:
        shared = _NETWORK_FILES if job.image is None else _NETWORK_FILES[:2]
        yield from (Bind(Path(name).resolve(), name) for name in shared if Path(name).exists())


def _without_root(program: str, arguments: Arguments, workspace: Path) -> list[str]:
    """Launch as an ordinary user, who could not reach folders such as /root by their own paths.

    An outer bubblewrap puts each of them under /tmp first.
    """
    staged: dict[Path, str] = {}

    def reachable(path: Path) -> str:
        if path.is_relative_to(workspace):
            return f"/tmp/run/{path.relative_to(workspace)}"
        if path.is_relative_to("/usr") and path.parent in (Path("/"), Path("/usr/bin")):
            return str(path)
        return staged.setdefault(path, f"/tmp/{len(staged)}")

    inner = [reachable(each) if isinstance(each, Path) else each for each in arguments]
    outer = [program, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp"]
    outer += ["--bind", str(workspace), "/tmp/run", "--chdir", "/"]
    for source, target in staged.items():
        outer += ["--ro-bind", str(source), target]
    user, group = sandbox_user()
    setpriv = shutil.which("setpriv") or "/usr/bin/setpriv"
    return [*outer, setpriv, f"--reuid={user}", f"--regid={group}", "--clear-groups", *inner]
