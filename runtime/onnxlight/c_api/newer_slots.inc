// The entries that follow those of generated/slots.inc, up to onnxruntime 1.32. No registry has a
// header with them. Of the last four only the kind of result is known, so they take no parameters.
SLOT(OrtStatus*, GetMemPatternEnabled, (const OrtSessionOptions*, int*))
SLOT(OrtStatus*, GetSessionExecutionMode, (const OrtSessionOptions*, ExecutionMode*))
SLOT(OrtStatus*, SessionReleaseCapturedGraph, (OrtSession*, int))
SLOT(const void*, GetExperimentalFunction, (const char*))
SLOT(OrtStatus*, KernelContext_GetSyncStream, (const OrtKernelContext*, OrtSyncStream**))
SLOT(OrtStatus*, SessionOptionsSetWeightlessSourceModelBuffer, (OrtSessionOptions*, const void*, size_t))
SLOT(OrtStatus*, KernelContext_GetPreallocatedOutput, ())
SLOT(OrtStatus*, Entry426, ())
SLOT(const void*, Entry427, ())
SLOT(OrtStatus*, Entry428, ())
