/* A library of one custom operator, acme.Negate. It claims version 14 of the API, whose struct ends
   before CreateKernelV2, and fills the rest with what must never be called. */
#include <onnxruntime_c_api.h>
#include <stddef.h>
#include <string.h>

static const OrtApi* api;

static void* ORT_API_CALL Create(const OrtCustomOp* op, const OrtApi* table,
                                 const OrtKernelInfo* info) {
  return NULL;
}

static void ORT_API_CALL Destroy(void* kernel) {}
static const char* ORT_API_CALL Name(const OrtCustomOp* op) { return "Negate"; }
static const char* ORT_API_CALL Provider(const OrtCustomOp* op) { return NULL; }
static size_t ORT_API_CALL Count(const OrtCustomOp* op) { return 1; }

static ONNXTensorElementDataType ORT_API_CALL Type(const OrtCustomOp* op, size_t index) {
  return ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT;
}

static OrtCustomOpInputOutputCharacteristic ORT_API_CALL Required(const OrtCustomOp* op,
                                                                  size_t index) {
  return INPUT_OUTPUT_REQUIRED;
}

static OrtMemType ORT_API_CALL Memory(const OrtCustomOp* op, size_t index) {
  return OrtMemTypeDefault;
}

static void Check(OrtStatus* status) {
  if (status != NULL) abort();
}

static void ORT_API_CALL Compute(void* kernel, OrtKernelContext* context) {
  const int64_t size = 1;
  const OrtValue* input = NULL;
  OrtValue* output = NULL;
  void* x = NULL;
  void* y = NULL;
  Check(api->KernelContext_GetInput(context, 0, &input));
  Check(api->KernelContext_GetOutput(context, 0, &size, 1, &output));
  Check(api->GetTensorMutableData((OrtValue*)input, &x));
  Check(api->GetTensorMutableData(output, &y));
  *(float*)y = -*(float*)x;
}

OrtStatus* ORT_API_CALL RegisterCustomOps(OrtSessionOptions* options, const OrtApiBase* base) {
  static OrtCustomOp op;
  static OrtCustomOpDomain* domain;
  if (domain == NULL) {
    api = base->GetApi(14);
    const OrtCustomOp known = {14,    Create,  Name,    Provider, Type,     Count, Type,
                               Count, Compute, Destroy, Required, Required, Memory};
    memset(&op, 0xFF, sizeof op);
    memcpy(&op, &known, offsetof(OrtCustomOp, CreateKernelV2));
    Check(api->CreateCustomOpDomain("acme", &domain));
    Check(api->CustomOpDomain_Add(domain, &op));
  }
  return api->AddCustomOpDomain(options, domain);
}
