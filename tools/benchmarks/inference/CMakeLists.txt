add_sample(inference onnxlight::cpu)
if(TARGET sample_inference)
  target_link_libraries(sample_inference PRIVATE ${CMAKE_DL_LIBS})
endif()
