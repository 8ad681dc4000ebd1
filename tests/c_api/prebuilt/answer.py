"""How a client's script answers."""

import json
import re
from pathlib import Path


def answer(result):
    """Print the result, and whether a libonnxruntime that the process has loaded is ours."""
    paths = set(
        re.findall(r"/\S*/libonnxruntime[^/\s]*$", Path("/proc/self/maps").read_text(), re.M)
    )
    is_ours = any(b"is not implemented in onnxlight" in Path(path).read_bytes() for path in paths)
    print(json.dumps({"result": result, "is_ours": is_ours}))
