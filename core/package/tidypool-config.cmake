include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/tidypool-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/instrument.cmake OPTIONAL)  # Installed with the checker.
include(${CMAKE_CURRENT_LIST_DIR}/add_test.cmake OPTIONAL)
