"""Small files that ask a reader for too much."""

import gzip
import io
import zipfile


def _zipped(name, data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return packed.getvalue()


def _leases(entities, used):
    body = f"<lease-workload><description>{used}</description><lease-requests/></lease-workload>"
    return f"<!DOCTYPE lease-workload [{entities}]>{body}".encode()


def files(scratch):
    """By name. `scratch` is the file that the external entity names."""
    doubling = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    return {
        "expansion.lwf": _leases(f'<!ENTITY e0 "ha">{doubling}', "&e9;"),
        "external.lwf": _leases(f'<!ENTITY file SYSTEM "{scratch.as_uri()}">', "&file;"),
        "climbing.zip": _zipped("../climbed.swf", "; MaxProcs: 4\n"),
        "bomb.gz": gzip.compress(bytes(2**20)) * 200,
        "bomb.zip": _zipped("zeros.swf", bytes(40 * 2**20)),
        "deep.lwf": b"<lease-workload>" + b"<a>" * 5000 + b"</a>" * 5000 + b"</lease-workload>",
    }
