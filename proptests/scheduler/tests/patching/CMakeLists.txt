include(CheckIncludeFileCXX)
check_include_file_cxx(Zydis/Zydis.h TIDYPOOL_HAS_ZYDIS)
if(NOT TIDYPOOL_HAS_ZYDIS)
  tidypool_leave_out("inline atomics" libzydis-dev)
  return()
endif()

add_compile_definitions(TIDYPOOL_TESTS_PATCHES)
add_library(patching_plugin MODULE plugin.cpp)
target_link_options(patching_plugin PRIVATE -s)
# Its plain accesses are out of sight, as a packaged library's are.
add_library(patching_locks STATIC plugin.cpp)
set_target_properties(patching_plugin patching_locks PROPERTIES
  INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})

tidypool_test(patching_test LIBRARIES tidypool::check GTest::gmock
  SOURCES atomics_test.cpp code_test.cpp spins_test.cpp)
target_compile_options(patching_test PRIVATE -g1)  # Its reports have lines.
target_compile_definitions(patching_test PRIVATE PATCHING_PLUGIN="$<TARGET_FILE:patching_plugin>")
add_dependencies(patching_test patching_plugin)

tidypool_test(patched_edges_test SOURCES edges_test.cpp
  LIBRARIES tidypool::check GTest::gmock patching_locks)
tidypool_instrument(patched_edges_test MEMORY)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(locks QUIET IMPORTED_TARGET glib-2.0 Qt6Core)
endif()
if(locks_FOUND AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  target_sources(patching_test PRIVATE libraries_test.cpp)
  target_compile_options(patching_test PRIVATE -fPIC -fopenmp -DQT_NO_KEYWORDS)
  target_link_libraries(patching_test PRIVATE PkgConfig::locks -fopenmp)
else()
  tidypool_leave_out("packaged libraries' locks" "g++, libglib2.0-dev and qt6-base-dev")
endif()
