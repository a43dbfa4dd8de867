# CPack runs this on the staged files: Debian wants three of them elsewhere.
if(NOT CPACK_GENERATOR STREQUAL DEB)
    return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${share}/doc/gfilter/LICENSE ${share}/doc/gfilter/copyright)
execute_process(COMMAND gzip -9n ${share}/man/man1/gfilter.1 COMMAND_ERROR_IS_FATAL ANY)
