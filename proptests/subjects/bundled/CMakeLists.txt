add_library(tidypool_subjects STATIC bundled.cpp)
set_target_properties(tidypool_subjects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(tidypool_subjects PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(tidypool_subjects PRIVATE -O1)  # The time goes to the scheduler, not here.
# Their reports have lines, which are the same from any folder.
target_compile_options(tidypool_subjects PRIVATE -g1 -fdebug-prefix-map=${PROJECT_SOURCE_DIR}=/tidypool)
target_link_libraries(tidypool_subjects PUBLIC tidypool_check)

# ThreadSanitizer cannot see the synchronisation inside a library that was built without it.
option(TIDYPOOL_LIBRARY_SUBJECTS "Bundle asio, GLib and Poco as subjects, where they are found" ON)
if(NOT TIDYPOOL_LIBRARY_SUBJECTS OR TIDYPOOL_SANITIZER)
  return()
endif()

function(bundle name)
  string(TOUPPER ${name} upper)
  target_sources(tidypool_subjects PRIVATE ${name}.cpp)
  target_compile_definitions(tidypool_subjects PRIVATE TIDYPOOL_WITH_${upper})
  target_link_libraries(tidypool_subjects PRIVATE ${ARGN})
endfunction()

find_path(ASIO_INCLUDE_DIR asio/thread_pool.hpp)
if(ASIO_INCLUDE_DIR)
  target_include_directories(tidypool_subjects SYSTEM PRIVATE ${ASIO_INCLUDE_DIR})
  bundle(asio)
endif()

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(GLIB QUIET IMPORTED_TARGET GLOBAL glib-2.0)
endif()
if(GLIB_FOUND)
  bundle(glib PkgConfig::GLIB)
endif()

find_path(POCO_INCLUDE_DIR Poco/ThreadPool.h)
find_library(POCO_LIBRARY PocoFoundation)
if(POCO_INCLUDE_DIR AND POCO_LIBRARY)
  target_include_directories(tidypool_subjects SYSTEM PRIVATE ${POCO_INCLUDE_DIR})
  bundle(poco ${POCO_LIBRARY})
endif()
