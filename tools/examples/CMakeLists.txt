# edit_model.cc is built by tools/quickstart.sh.
if(PROJECT_IS_TOP_LEVEL AND TARGET onnxlight::cpu)
  onnxlight_add_program(run_model run_model.cc)
  target_link_libraries(run_model PRIVATE onnxlight::cpu)
  onnxlight_drop_unused(run_model)
  if(NOT ONNXLIGHT_BUILD_TESTS)
    set_target_properties(run_model PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
