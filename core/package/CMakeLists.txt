# Every path that is installed is relative, so that a prefix can be moved.
include(CMakePackageConfigHelpers)
write_basic_package_version_file(tidypool-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT tidypool NAMESPACE tidypool:: FILE tidypool-targets.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tidypool)
install(FILES tidypool-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/tidypool-config-version.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tidypool)

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(package tidypool.pc tidypool-library.pc)
  configure_file(${package}.in ${package} @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC RENAME copyright)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The tidypool authors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION devel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libzydis4.0)  # It is opened, not linked.
  include(CPack)
endif()
