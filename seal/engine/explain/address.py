"""Failures that come of the address at which a test met the application, and not of the application."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from seal.engine.explain.evidence import EvidenceFiles
from seal.engine.tilt.layout import Layout, localhost_port

_ADDRESS = r"(?P<host>[\w.-]{1,253})(?::(?P<port>\d{1,5}))?"
_SECURE_ONLY = (
    r"randomUUID is not a function|(?i:secure (?:context|origin))|\bcaches is not defined"
    r"|undefined \(reading '(?:digest|importKey|generateKey|encrypt|writeText|readText|getUserMedia)'\)"
)
_INSECURE = "A page at http://{host} is no secure context, so the browser withholds crypto.randomUUID, "
_INSECURE += "crypto.subtle, service workers and the clipboard."
_SIGNS = (
    (rf"(?m)^\[page\] .*(?:{_SECURE_ONLY}).*(?:\n +at .*)*?(?:\n +at .*?|\()http://{_ADDRESS}/", _INSECURE),
    (
        rf'Blocked request\. This host \(\\*"{_ADDRESS}\\*"\) is not allowed',
        "Vite's dev server refuses requests for the host `{host}`.",
    ),
    (
        rf"(?:Invalid HTTP_HOST header: '|Blocked hosts?: ){_ADDRESS}",
        "The server refuses requests for the host `{host}`.",
    ),
    (
        rf"net::ERR_(?:SSL|CERT|CONNECTION)_\w+ (?:at |\()https?://(?=(?:app|dev|page)[:/]){_ADDRESS}",
        "Browsers send the name `{host}` to HTTPS, since it is also a top-level domain on their HSTS list.",
    ),
    (
        rf"from origin 'http://{_ADDRESS}' has been blocked by CORS policy",
        "The page's origin is http://{host}, which a server that it calls does not allow (CORS).",
    ),
)
_REFUSED = re.compile(
    r"(?m)^\[page\] (?:Failed to load resource: net::ERR_CONNECTION_REFUSED \(|WebSocket connection to ')"
    r"(\w+://[^\s/')]+)"
)
_REQUEST = re.compile(rf'"url":"http://{_ADDRESS}/')
_SECURE_COOKIE = re.compile(r'(?i)"name":"set-cookie","value":"[^"]*; *secure\b')
_MOST_TRACE_BYTES = 4 * 1024 * 1024


def describe_address(files: EvidenceFiles, layout: Layout | None, logs: list[str]) -> str:
    """Each such cause in the evidence, with its fix. `logs` are those of the test and of the services."""
    text = "\n".join([*logs, files.text("error-context.md")])
    found = [(match, cause) for sign, cause in _SIGNS for match in re.finditer(sign, text)]
    if "trace.zip" in files.names:
        cause = "The browser dropped a Secure cookie, because http://{host} is no secure context."
        found += [(match, cause) for match in _secure_cookies(files.directory / "trace.zip")]
    found = [(match, cause) for match, cause in found if _is_service(match["host"], layout)]
    lines = list(dict.fromkeys(cause.format(host=match["host"]) for match, cause in found))
    if found:
        lines += _reach_at_localhost(found[0][0]["host"], int(found[0][0]["port"] or 0), layout)
    for port in dict.fromkeys(filter(None, map(localhost_port, _REFUSED.findall(text)))):
        if layout and port not in layout.ports:
            lines += [
                f"The page calls localhost:{port}, and the session forwards nothing there.",
                "In the Tiltfile, forward that port to the resource that should answer:",
                f"  k8s_resource('RESOURCE', port_forwards='{port}:CONTAINER_PORT')",
            ]
    return "\n".join(lines)


def _is_service(host: str, layout: Layout | None) -> bool:
    name, _, domain = host.partition(".")
    if layout and name in layout.services and "." not in domain:
        return True
    return "svc" in domain.split(".") or not (domain or name == "localhost")


def _reach_at_localhost(host: str, port: int, layout: Layout | None) -> list[str]:
    name = host.partition(".")[0]
    resource, ports = layout.services.get(name, (name, {})) if layout else (name, {})
    port = port or next(iter(ports), 80)
    behind = ports.get(port, port)
    forwarded = layout.ports if layout else {}
    own = [local for local, owner in forwarded.items() if owner == resource]
    lines = [f"`{host}` is a Service's name. Test at localhost, as your own browser does. In the Tiltfile:"]
    if len(own) == 1 and len(ports) == 1:
        local = own[0]
    else:
        local = next(n for n in range(behind if behind > 1023 else 8080, 1 << 17) if n not in forwarded)
        lines.append(f"  k8s_resource('{resource}', port_forwards='{local}:{behind}')")
    return [*lines, f"  register_outcome_runner(base_url='http://localhost:{local}')"]


def _secure_cookies(trace: Path) -> Iterator[re.Match[str]]:
    """The requests over plain HTTP that were answered with one. The browser drops it without a word."""
    try:
        with zipfile.ZipFile(trace) as archive:
            for name in [name for name in archive.namelist() if name.endswith(".network")][:4]:
                with archive.open(name) as network:
                    requests = network.read(_MOST_TRACE_BYTES).decode(errors="replace").split("\n")
                yield from filter(None, map(_REQUEST.search, filter(_SECURE_COOKIE.search, requests)))
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        return
