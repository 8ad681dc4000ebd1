// The engine behind InferenceSession. Errors have onnxruntime's classes.
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <iostream>
#include <optional>

#include "native/bindings.h"
#include "native/long_work.h"
#include "native/values.h"
#include "onnxlight/workbench/hosted/hosted_session.h"

namespace ONNX_LIGHT_NAMESPACE::python {
namespace {

using core::runtime::Port;
using core::runtime::Value;
using workbench::HostedRun;
using workbench::HostedSession;
using workbench::RunSettings;
using workbench::SessionSettings;

template <class Work>
auto Classed(const Work& work) {
  try {
    return work();
  } catch (nb::python_error&) {
    throw;
  } catch (const std::bad_cast&) {
    throw;
  } catch (const std::exception& error) {
    const nb::object made = nb::module_::import_("onnxlight._errors")
                                .attr("session_error")(static_cast<int>(workbench::ClassOf(error)),
                                                       TextOf(error.what()));
    PyErr_SetObject(made.type().ptr(), made.ptr());
    throw PythonError();
  }
}

void ReadInitializers(nb::handle values, workbench::NamedTensors& tensors) {
  for (const auto& [name, value] : nb::cast<nb::dict>(values)) {
    tensors.emplace(nb::cast<std::string>(name), nb::cast<const Value&>(value).tensor());
  }
}

// `files` keeps the bytes that the result points into.
SessionSettings SettingsOf(nb::handle options, const nb::dict& files, bool logs_warnings) {
  SessionSettings settings;
  settings.threads = nb::cast<int>(options.attr("intra_op_num_threads"));
  settings.memory_limit = nb::cast<size_t>(options.attr("memory_limit"));
  settings.optimization_level = nb::cast<int>(nb::int_(options.attr("graph_optimization_level")));
  settings.is_profiled = static_cast<bool>(nb::bool_(options.attr("enable_profiling")));
  settings.profile_prefix = PathOf(options.attr("profile_file_prefix"));
  settings.optimized_model_path = PathOf(options.attr("optimized_model_filepath"));
  for (const auto& [key, value] : nb::cast<nb::dict>(options.attr("_config"))) {
    workbench::AddConfigEntry(settings.config, nb::cast<std::string_view>(key),
                              nb::cast<std::string_view>(value));
  }
  for (const nb::handle fixed : options.attr("_dimensions")) {
    settings.dimensions.push_back(
        {nb::cast<std::string>(fixed[0]), nb::cast<bool>(fixed[1]), nb::cast<int64_t>(fixed[2])});
  }
  ReadInitializers(options.attr("_shared_initializers"), settings.shared_initializers);
  ReadInitializers(options.attr("_external_initializers"), settings.external_initializers);
  for (const auto& [location, content] : files) {
    const auto bytes = nb::cast<nb::bytes>(content);
    settings.external_files[PathOf(location)] = {bytes.c_str(), bytes.size()};
  }
  if (logs_warnings) {
    settings.warn = [](const std::string& text) {
      std::cerr << "onnxlight: warning: " + text + "\n";
    };
  }
  return settings;
}

HostedSession Open(nb::handle source, nb::handle options, bool logs_warnings) {
  return Classed([&] {
    const auto files = nb::cast<nb::dict>(options.attr("_external_files").attr("copy")());
    const SessionSettings settings = SettingsOf(options, files, logs_warnings);
    std::optional<HostedSession> session;
    if (PyBytes_Check(source.ptr())) {
      const Buffer buffer(source.ptr());
      WithoutLock([&] { session = HostedSession::OfBytes(buffer.bytes(), settings); });
    } else if (PyUnicode_Check(source.ptr())) {
      const std::string path = PathOf(source);
      WithoutLock([&] { session = HostedSession::OfFile(path, settings); });
    } else {
      auto model = CopyOf<ModelProto>(source);
      WithoutLock([&] { session = HostedSession::OfModel(std::move(model), settings); });
    }
    return std::move(*session);  // NOLINT(bugprone-unchecked-optional-access): each branch sets it
  });
}

const TypeProto& DeclaredType(const HostedSession& session, std::string_view input) {
  const Port& port = session.session().inputs()[session.session().InputIndex(input)];
  return port.type != nullptr ? *port.type : TypeProto::default_instance();
}

// `object` may be an OrtValue.
Value InputOf(const HostedSession& session, std::string_view name, nb::handle object) {
  if (nb::isinstance<Value>(object)) return nb::cast<const Value&>(object);
  return ValueOf(object.ptr(), DeclaredType(session, name));
}

void RunUntilSignal(HostedRun& run) {
  SignalPoll poll;
  run.context().set_poll(std::ref(poll));
  const auto end_poll = [](HostedRun* ended) { ended->context().set_poll(nullptr); };
  const std::unique_ptr<HostedRun, decltype(end_poll)> polled(&run, end_poll);
  WithoutLock([&] { run.Run(); });
}

// Returns how many there are. `names` is None for all, and `buffers` has the Values of some.
size_t AddOutputs(HostedRun& run, const HostedSession& session, nb::handle names,
                  nb::handle buffers) {
  if (names.is_none()) {
    run.AddAllOutputs();
    return session.outputs().size();
  }
  if (PyUnicode_Check(names.ptr())) {
    Raise(PyExc_TypeError, "expected a list of the names of outputs, not the string %R",
          names.ptr());
  }
  size_t count = 0;
  for (const nb::handle name : names) {
    const nb::object buffer = buffers.is_none() ? nb::none() : buffers.attr("get")(name);
    run.AddOutput(nb::cast<std::string_view>(name),
                  buffer.is_none() ? nullptr : &nb::cast<Value&>(buffer).mutable_tensor());
    ++count;
  }
  return count;
}

// With `buffers`, even an empty dict, the results are Values.
nb::list Run(const HostedSession& session, nb::handle names, const nb::dict& feed,
             const RunSettings* settings, nb::handle buffers) {
  nb::list results;
  Classed([&] {
    HostedRun run(session, settings);
    for (const auto& [key, item] : feed) {
      const nb::object held_key = nb::borrow(key);  // A conversion may take it out of the dict.
      const auto name = nb::cast<std::string_view>(held_key);
      run.SetInput(name, InputOf(session, name, nb::borrow(item)));
    }
    const size_t count = AddOutputs(run, session, names, buffers);
    RunUntilSignal(run);
    for (size_t place = 0; place < count; ++place) {
      Value value = run.TakeOutput(place);
      results.append(buffers.is_none() ? nb::steal(ObjectOf(value)) : nb::cast(std::move(value)));
    }
  });
  ReleaseDropped();
  return results;
}

nb::list Described(const HostedSession::Ports& ports) {
  nb::list list;
  for (const Port* port : ports) {
    list.append(nb::make_tuple(TextOf(port->name),
                               ToPython(port->type != nullptr ? *port->type : TypeProto())));
  }
  return list;
}

nb::list OutputNames(const HostedSession& session) {
  nb::list names;
  for (const Port& port : session.outputs()) names.append(TextOf(port.name));
  return names;
}

nb::object OutputType(const HostedSession& session, size_t index) {
  TypeProto type;
  WithoutLock([&] { type = session.OutputTypes().at(index); });
  return ToPython(std::move(type));
}

// The model's own fields, and its graph's name and description.
nb::object Header(const HostedSession& session) {
  const ModelProto& model = session.session().model();
  ModelProto header;
  header.set_producer_name(model.producer_name());
  header.set_domain(model.domain());
  header.set_doc_string(model.doc_string());
  if (model.has_model_version()) header.set_model_version(model.model_version());
  *header.mutable_metadata_props() = model.metadata_props();
  header.mutable_graph()->set_name(model.graph().name());
  header.mutable_graph()->set_doc_string(model.graph().doc_string());
  return ToPython(std::move(header));
}

void SetTerminate(RunSettings& settings, bool on) {
  if (on) {
    settings.terminator.Set();
  } else {
    settings.terminator.Clear();
  }
}

}  // namespace

void AddSessions(nb::module_& module) {
  module.attr("ONNXRUNTIME_VERSION") = workbench::kOnnxruntimeVersion;
  nb::class_<RunSettings>(module, "RunSettings")
      .def(nb::init<>())
      .def_prop_rw(
          "terminate", [](const RunSettings& self) { return self.terminator.is_set(); },
          SetTerminate)
      .def("add_run_config_entry",
           [](RunSettings& self, std::string_view key, std::string_view value) {
             workbench::AddConfigEntry(self.config, key, value);
           })
      .def("get_run_config_entry", [](const RunSettings& self, std::string_view key) {
        const auto found = self.config.find(key);
        if (found == self.config.end())
          wire::Fail({"RunOptions has no entry ", utils::Quoted(key)});
        return found->second;
      });
  nb::class_<HostedSession>(module, "Session")
      .def_static("open", Open)
      .def("run", Run, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def("input_of", InputOf, nb::arg(), nb::arg().none())
      .def("inputs", [](const HostedSession& self) { return Described(self.inputs()); })
      .def("overridable",
           [](const HostedSession& self) { return Described(self.overridable_initializers()); })
      .def("output_names", OutputNames)
      .def("output_type", OutputType)
      .def("header", Header)
      .def("end_profiling",
           [](const HostedSession& self) { return Classed([&] { return self.EndProfiling(); }); })
      .def("profiling_start_ns", &HostedSession::profiling_start_ns);
}

}  // namespace ONNX_LIGHT_NAMESPACE::python
