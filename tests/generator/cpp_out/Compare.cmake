# Fails unless the programs OURS and THEIRS print the same.
foreach(side OURS THEIRS)
  execute_process(COMMAND "${${side}}" OUTPUT_VARIABLE ${side}_output COMMAND_ERROR_IS_FATAL ANY)
endforeach()
if(OURS_output STREQUAL "" OR NOT OURS_output STREQUAL THEIRS_output)
  message(FATAL_ERROR "onnxlight printed\n${OURS_output}\nand libprotobuf\n${THEIRS_output}")
endif()
