# What `cmake --install` installs. Nothing in it names the prefix, so it can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# By their plain names, so that a project which uses only the shared library need not find them.
get_target_property(linked gfilter_static LINK_LIBRARIES)
# CMake brackets what another folder linked with these markers.
list(FILTER linked EXCLUDE REGEX "^::@")
list(TRANSFORM linked REPLACE "^OpenCL::OpenCL$" OpenCL)
list(TRANSFORM linked REPLACE "^Threads::Threads$" pthread)
set(static_needs)
foreach(library IN LISTS linked)
    if(library MATCHES "^PkgConfig::(.*)")
        set(library ${${CMAKE_MATCH_1}_LIBRARIES})
    endif()
    list(APPEND static_needs ${library})
endforeach()
list(REMOVE_DUPLICATES static_needs)
get_target_property(found_needs gfilter_static INTERFACE_LINK_LIBRARIES)
set_target_properties(gfilter_static PROPERTIES INTERFACE_LINK_LIBRARIES
                      "$<BUILD_INTERFACE:${found_needs}>;$<INSTALL_INTERFACE:${static_needs}>")

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gfilter)
install(TARGETS gfilter gfilter_shared gfilter_static EXPORT gfilter
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES src/gfilter.h TYPE INCLUDE)
install(EXPORT gfilter NAMESPACE gfilter:: FILE gfilter-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gfilter-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/gfilter-config-version.cmake DESTINATION ${package_folder})

cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR
           BASE_DIRECTORY ${CMAKE_INSTALL_FULL_LIBDIR} OUTPUT_VARIABLE include_from_lib)
list(JOIN static_needs " -l" static_flags)
configure_file(cmake/gfilter.pc.in gfilter.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gfilter.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES docs/gfilter.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/gfilter.bash DESTINATION ${data}/bash-completion/completions
        RENAME gfilter)
install(FILES completions/_gfilter DESTINATION ${data}/zsh/site-functions)
install(FILES completions/gfilter.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC PATTERN gfilter.1 EXCLUDE)
