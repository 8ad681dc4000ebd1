// What `--report` prints.
#pragma once

#include <iosfwd>
#include <nlohmann/json_fwd.hpp>

#include "onnxlight/core/report.h"

namespace ONNX_LIGHT_NAMESPACE::command {

void PrintSessionReport(const core::runtime::SessionReport& report, std::ostream& out);
nlohmann::ordered_json SessionReportJson(const core::runtime::SessionReport& report);

}  // namespace ONNX_LIGHT_NAMESPACE::command
