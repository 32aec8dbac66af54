# Defines ingot::ingot and ingot_import for FetchContent and add_subdirectory. Meson builds all the rest.
cmake_minimum_required(VERSION 3.20)
project(ingot LANGUAGES CXX)
include(FetchContent)
find_package(Threads REQUIRED)

set(INGOT_DEPENDENCY_DIRS "" CACHE STRING "Include folders to search first for xsimd and Boost.PFR")

add_library(ingot INTERFACE)
add_library(ingot::ingot ALIAS ingot)
target_compile_features(ingot INTERFACE cxx_std_20)
target_link_libraries(ingot INTERFACE Threads::Threads)
target_include_directories(ingot INTERFACE include)
target_include_directories(ingot SYSTEM INTERFACE ${INGOT_DEPENDENCY_DIRS})

# Each library comes from the include path if its probe compiles there, and else as its wrap says.
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
foreach(name xsimd boost-pfr)
  try_compile(ingot_has_${name} "${PROJECT_BINARY_DIR}/probes" "${PROJECT_SOURCE_DIR}/tools/probes/${name}.cpp"
              CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${INGOT_DEPENDENCY_DIRS}" CXX_STANDARD 20)
  if(NOT ingot_has_${name})
    file(READ "${PROJECT_SOURCE_DIR}/subprojects/${name}.wrap" wrap)
    string(REGEX MATCH "url = ([^\r\n]+)[\r\n]+revision = ([^\r\n]+)" _ "${wrap}")
    # Its include folder has no CMakeLists.txt, so the library's own build is not run.
    FetchContent_Declare(ingot_${name} GIT_REPOSITORY "${CMAKE_MATCH_1}" GIT_TAG "${CMAKE_MATCH_2}"
                         GIT_SHALLOW TRUE SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(ingot_${name})
    target_include_directories(ingot SYSTEM INTERFACE "${ingot_${name}_SOURCE_DIR}/include")
  endif()
endforeach()

include(packaging/ingot-import.cmake)
include(packaging/ingot-settings.cmake)
ingot_add_settings(ingot)
