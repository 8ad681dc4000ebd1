"""Single nodes of onnxruntime's own operators, which onnxruntime runs on the CPU."""

from contrib_cases import attention, blocked, general, language, quantized

CASES = [
    case for table in (attention, blocked, general, language, quantized) for case in table.cases()
]
