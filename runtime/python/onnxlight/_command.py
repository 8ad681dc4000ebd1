"""The onnxlight command, which lies in the extension."""

import os
import signal
import sys

from onnxlight import _native


def main() -> int:
    # Python takes these over, and would act on them only once the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return _native.run_command([os.fsencode(word) for word in sys.argv])
