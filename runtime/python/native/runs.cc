// The workbench's jobs that run a model, or count what a run would take.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "native/bindings.h"
#include "native/long_work.h"
#include "native/values.h"
#include "onnxlight/workbench/compare_runs.h"
#include "onnxlight/workbench/fit_value.h"
#include "onnxlight/workbench/inner_values.h"
#include "onnxlight/workbench/model_cost.h"
#include "onnxlight/workbench/runnable.h"
#include "onnxlight/workbench/timing.h"
#include "onnxlight/workbench/value_arguments.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using core::runtime::NamedValues;
using core::runtime::RuntimeContext;
using core::runtime::RuntimeSession;

analysis::InputSizes SizesOfJob(const nb::dict& job) {
  analysis::InputSizes sizes;
  sizes.dims = nb::cast<decltype(sizes.dims)>(job["dims"]);
  sizes.shapes = nb::cast<decltype(sizes.shapes)>(job["shapes"]);
  return sizes;
}

// Numbers first get numpy's own type, so that FitToType can refuse those that do not fit.
NamedValues FittedInputs(const ModelProto& model, const nb::dict& given) {
  const RuntimeSession session(model);
  NamedValues values;
  for (const auto& [key, object] : given) {
    const auto name = nb::cast<std::string>(key);
    const TypeProto* type = session.inputs()[session.InputIndex(name)].type;
    const bool is_composite = type != nullptr && !type->has_tensor_type();
    const auto value = ValueOf(object.ptr(), is_composite ? *type : TypeProto::default_instance());
    try {
      values[name] = workbench::FitToType(value, type);
    } catch (const utils::BadInputError& error) {
      wire::Fail(wire::kBadInput, {"input ", utils::Quoted(name), ": ", error.what()});
    }
  }
  return values;
}

// What all these jobs are told. `job` is the dict that _runs.py makes.
class RunJob {
 public:
  RunJob(nb::handle message, const nb::dict& job) : model(CopyOf<ModelProto>(message)) {
    const nb::object inputs = job["inputs"];
    choice.values = nb::isinstance<nb::dict>(inputs)
                        ? FittedInputs(model, nb::cast<nb::dict>(inputs))
                        : workbench::ReadInputArguments(model, {PathOf(inputs)});
    choice.sizes = SizesOfJob(job);
    engine.reference = nb::cast<bool>(job["reference"]);
    rt.set_num_threads(nb::cast<int>(job["threads"]));
    rt.set_poll([poll = SignalPoll()]() mutable { poll(); });
  }

  RuntimeSession Prepare(ModelProto prepared) {
    return workbench::PrepareSession(std::move(prepared), "the model", rt, engine);
  }

  ModelProto model;
  workbench::InputChoice choice;
  workbench::EngineOptions engine;
  RuntimeContext rt;
};

nb::dict DictOfValues(NamedValues& values) {
  nb::dict dict;
  for (auto& [name, value] : values) dict[TextOf(name)] = nb::steal(ObjectOf(value));
  return dict;
}

template <class Number>
nb::dict DictOfCounts(const std::map<std::string, Number>& counts) {
  nb::dict dict;
  for (const auto& [name, count] : counts) dict[TextOf(name)] = count;
  return dict;
}

nb::list ListOfTexts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(TextOf(text));
  return list;
}

nb::dict RunForValues(nb::handle message, const nb::dict& settings,
                      const std::vector<std::string>& names) {
  RunJob job(message, settings);
  NamedValues outputs;
  WithoutLock([&] {
    if (names.empty()) {
      outputs = job.Prepare(job.model).Run(job.choice.values, job.rt);
    } else {
      const RuntimeSession session = job.Prepare(workbench::WithOutputs(job.model, names));
      outputs = session.Run(job.choice.values, names, job.rt);
    }
  });
  return DictOfValues(outputs);
}

nb::dict MakeUpInputs(nb::handle message, const nb::dict& settings) {
  RunJob job(message, settings);
  NamedValues inputs;
  WithoutLock([&] {
    const RuntimeSession session = job.Prepare(job.model);
    inputs = workbench::WithMadeUpInputs(session, job.choice, job.rt,
                                         [&](const NamedValues& all) { session.Run(all, job.rt); });
  });
  return DictOfValues(inputs);
}

nb::tuple TimeModel(nb::handle message, const nb::dict& settings, int64_t runs, bool is_profiled,
                    nb::handle trace_path) {
  RunJob job(message, settings);
  const std::string path = trace_path.is_none() ? "" : PathOf(trace_path);
  NamedValues inputs;
  workbench::RunTimes times;
  workbench::Profile profile;
  WithoutLock([&] {
    const RuntimeSession session = job.Prepare(job.model);
    inputs = workbench::WithMadeUpInputs(session, job.choice, job.rt, [&](const NamedValues& all) {
      times = workbench::TimeRuns(session, all, job.rt, runs);
    });
    if (is_profiled) profile = workbench::ProfileNodes(session, inputs, job.rt, times.runs);
    if (!path.empty()) workbench::TraceRuns(session, inputs, job.rt, times.runs, path);
  });
  nb::list operators;
  for (const workbench::OperatorTime& time : profile.operators) {
    operators.append(nb::make_tuple(TextOf(time.name), time.ms, time.calls));
  }
  nb::list nodes;
  for (const workbench::NodeTime& time : profile.nodes) {
    nodes.append(
        nb::make_tuple(TextOf(time.name), TextOf(time.operator_name), time.ms, time.calls));
  }
  return nb::make_tuple(times.first_run_ms, times.median_ms, times.runs, DictOfValues(inputs),
                        operators, nodes);
}

nb::tuple TupleOfGap(const workbench::ComparedValue& value) {
  return nb::make_tuple(TextOf(value.name), TextOf(value.node), TextOf(value.gap.message),
                        value.gap.elements, value.gap.differing, value.gap.largest);
}

// From a dict, or from a file or folder.
NamedValues SavedValuesOf(const ModelProto& model, nb::handle saved) {
  if (!nb::isinstance<nb::dict>(saved)) return workbench::ReadSavedValues(model, {PathOf(saved)});
  NamedValues values;
  for (const auto& [name, object] : nb::cast<nb::dict>(saved)) {
    TypeProto type;  // A list stands for a sequence, as it does in a session's results.
    if (nb::isinstance<nb::list>(object)) type.mutable_sequence_type();
    values[nb::cast<std::string>(name)] = ValueOf(object.ptr(), type);
  }
  return values;
}

// With neither `second` nor `saved`, it holds the backend to the plain kernels.
nb::tuple CompareRuns(nb::handle message, const nb::dict& settings, nb::handle second,
                      nb::handle saved, double rtol, std::optional<double> atol, bool find_first) {
  RunJob job(message, settings);
  const ModelProto other = second.is_none() ? ModelProto() : CopyOf<ModelProto>(second);
  const NamedValues expected = saved.is_none() ? NamedValues() : SavedValuesOf(job.model, saved);
  const bool has_second = !second.is_none();
  const bool has_saved = !saved.is_none();
  workbench::ComparisonOptions options;
  options.closeness = {rtol, atol};
  options.backends = options.expected_backends = workbench::BackendsOf(job.engine);
  options.find_first = find_first;
  workbench::Comparison found;
  WithoutLock([&] {
    if (has_saved) {
      found = workbench::CompareWithValues(expected, job.model, job.choice, job.rt, options);
    } else if (has_second) {
      found = workbench::CompareModels(job.model, other, job.choice, job.rt, options);
    } else {
      found = workbench::CompareWithPlainKernels(job.model, job.choice, job.rt, options);
    }
  });
  nb::list outputs;
  for (const workbench::ComparedValue& output : found.outputs) outputs.append(TupleOfGap(output));
  const nb::object first = found.first ? nb::object(TupleOfGap(*found.first)) : nb::none();
  return nb::make_tuple(outputs, first, ListOfTexts(found.notes), DictOfValues(found.inputs),
                        TextOf(found.ToString()));
}

nb::tuple CountModelCost(nb::handle message, const nb::dict& settings) {
  auto model = CopyOf<ModelProto>(message);
  const analysis::InputSizes sizes = SizesOfJob(settings);
  workbench::ModelCost cost;
  WithoutLock([&] { cost = workbench::CountCost(std::move(model), sizes); });
  return nb::make_tuple(cost.parameters, cost.multiply_adds, DictOfCounts(cost.by_operator),
                        cost.open_nodes, ListOfTexts(cost.open_dims), TextOf(cost.formula));
}

nb::dict ListUnsupported(nb::handle message) {
  return DictOfCounts(workbench::FindUnsupportedOperators(Peek<ModelProto>(message)));
}

}  // namespace

void AddRuns(nb::module_& module) {
  module.def("run", RunForValues);
  module.def("make_inputs", MakeUpInputs);
  module.def("bench", TimeModel, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("compare", CompareRuns, nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg().none(), nb::arg());
  module.def("cost", CountModelCost);
  module.def("unsupported_operators", ListUnsupported);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
