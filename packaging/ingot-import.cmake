# Imports an ONNX model when a target is built, and lets the target include <NAME>.hpp.
#
#   ingot_import(<target> MODEL <file> NAME <name> [ARGS <option>...] [DEPENDS <file>...])
#
# It sets <name>_WEIGHTS to the path of <name>.safetensors.
function(ingot_import target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "MODEL;NAME" "ARGS;DEPENDS")
  if(NOT DEFINED given_MODEL OR NOT DEFINED given_NAME OR DEFINED given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ingot_import(<target> MODEL <file> NAME <name> [ARGS <option>...] [DEPENDS <file>...])")
  endif()
  find_program(INGOT_IMPORT ingot-import DOC "ingot's ONNX importer")
  if(NOT INGOT_IMPORT)
    message(FATAL_ERROR "ingot-import is not on the PATH. Run `pip install` on ingot's repository, "
                        "or set INGOT_IMPORT to the command's path.")
  endif()

  get_filename_component(model "${given_MODEL}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ingot-imported/${target}")
  set(header "${folder}/${given_NAME}.hpp")
  set(weights "${folder}/${given_NAME}.safetensors")
  add_custom_command(
    OUTPUT "${header}" "${weights}"
    COMMAND "${INGOT_IMPORT}" "${model}" --name "${given_NAME}" --out "${folder}" --force ${given_ARGS}
    DEPENDS "${model}" "${INGOT_IMPORT}" ${given_DEPENDS}
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Importing ${given_MODEL}"
    VERBATIM)
  # As a target of its own, it also runs before whatever links `target`, in any folder.
  add_custom_target(${target}_import_${given_NAME} DEPENDS "${header}" "${weights}")
  add_dependencies(${target} ${target}_import_${given_NAME})

  set(scope PUBLIC)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "INTERFACE_LIBRARY")
    set(scope INTERFACE)
  endif()
  target_include_directories(${target} ${scope} "$<BUILD_INTERFACE:${folder}>")
  set(${given_NAME}_WEIGHTS "${weights}" PARENT_SCOPE)
endfunction()
