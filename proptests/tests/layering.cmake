# cmake -DROOT=CHECKOUT -P layering.cmake: fails if a source includes a folder that comes after its
# own. The order is that of the tables in docs/architecture.md. Tests and benchmarks may use anything.
cmake_minimum_required(VERSION 3.25)

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/../../docs/architecture.md rows REGEX "^\\| `[a-z/]+/` \\|")
string(REGEX MATCHALL "\\| `[a-z/]+/` \\|" folders "${rows}")
list(TRANSFORM folders REPLACE "[| `]" "")

# The place of the longest folder that the path is in.
function(rank_of path out)
  string(REPLACE "scheduler/search.hpp" "scheduler/search/" path ${path})
  string(REGEX REPLACE "^proptests/" "" path ${path})
  cmake_path(GET path PARENT_PATH folder)
  while(folder AND NOT ${folder}/ IN_LIST folders)
    cmake_path(GET folder PARENT_PATH folder)
  endwhile()
  if(NOT folder)
    message(SEND_ERROR "${path} is in no folder of docs/architecture.md")
  endif()
  list(FIND folders ${folder}/ rank)
  set(${out} ${rank} PARENT_SCOPE)
endfunction()

file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/core/*pp ${ROOT}/models/*pp ${ROOT}/proptests/*pp)
list(FILTER sources EXCLUDE REGEX "/(tests|bench)/")
foreach(source IN LISTS sources)
  rank_of(${source} own)
  file(STRINGS ${ROOT}/${source} includes REGEX "^#include \"(core|models|proptests|tsan)/")
  list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
  foreach(included IN LISTS includes)
    rank_of(${included} its)
    if(its GREATER own)
      message(SEND_ERROR "points the wrong way: ${source} includes ${included}")
    elseif(included MATCHES "^(core|models)/" AND source MATCHES "^(models|proptests/(base|scheduler|search))/"
           AND NOT its EQUAL own)
      message(SEND_ERROR "knows of the pool: ${source} includes ${included}")
    endif()
  endforeach()
endforeach()
