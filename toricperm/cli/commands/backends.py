import json

from toricperm.cli.options import Json


def command(as_json: Json = False) -> None:
    """List the backends that are found, with their versions, and how to install the rest."""
    from toricperm._core.display import Summary
    from toricperm_backends.selection import BACKEND_NAMES, backend_named

    found = [(backend, backend.version()) for backend in map(backend_named, BACKEND_NAMES)]
    if as_json:
        print(json.dumps([{"name": b.name, "version": version, "install": b.install_hint} for b, version in found]))
        return
    rows = [
        (b.name, f"version {version}" if version else f"not found; to install it: {b.install_hint}")
        for b, version in found
    ]
    print(Summary("Backends, in the order that auto tries them", rows=rows).text())
