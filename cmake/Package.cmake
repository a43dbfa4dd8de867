# The targets `package`, a .deb, and `package_source`, an archive.
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gfilter authors")
set(CPACK_PACKAGE_DESCRIPTION
    "A command and a C library that filter photos and other images through OpenCL or
on the CPU, list the brightest pixels and run golden-image tests.")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake
                            ${CMAKE_CURRENT_LIST_DIR}/DebianDepends.cmake)
get_property(CPACK_GFILTER_LOADED_LIBRARIES GLOBAL PROPERTY GFILTER_LOADED_LIBRARIES)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS opencl-icd)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME gfilter-${PROJECT_VERSION})
# These are matched against whole paths, and the source may itself lie in a folder named build.
string(REGEX REPLACE "[][+*?.()^$|]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(build[^/]*|dist|\\.git|\\.[a-z]+_cache)(/|$)"
                              "/__pycache__(/|$)")

include(CPack)
