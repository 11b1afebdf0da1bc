add_library(tidypool_run MODULE pass_rules.cpp start.cpp static_sanitizer.cpp)
target_link_libraries(tidypool_run PRIVATE tidypool_base)
tidypool_link_scheduler(tidypool_run)
# Optimised in every build, for the tail call in dlsym.
target_compile_options(tidypool_run PRIVATE -O2 -foptimize-sibling-calls -fvisibility=hidden -fno-lto)
target_link_options(tidypool_run PRIVATE
  LINKER:-z,now LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The command finds it by one relative path, in the build tree as in a prefix.
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(tidypool_run PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin/${bin_to_lib}/tidypool>
  PATH_FROM_COMMAND ${bin_to_lib}/tidypool/libtidypool_run.so)
install(TARGETS tidypool_run DESTINATION ${CMAKE_INSTALL_LIBDIR}/tidypool)

include(add_test.cmake)
install(FILES add_test.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tidypool)
