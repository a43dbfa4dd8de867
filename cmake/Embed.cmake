# gfilter_embed(TARGET SYMBOL FILE...) compiles the files into TARGET as
# `const gf_embedded_file SYMBOL[]` (see src/base/embedded.h).
if(NOT CMAKE_SCRIPT_MODE_FILE)
    function(gfilter_embed target symbol)
        set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
        add_custom_command(
            OUTPUT ${output}
            COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} "-DFILES=${ARGN}"
                    -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
            VERBATIM)
        target_sources(${target} PRIVATE ${output})
    endfunction()
    return()
endif()

set(source "#include \"base/embedded.h\"\n\nconst gf_embedded_file ${SYMBOL}[] = {\n")
foreach(path IN LISTS FILES)
    cmake_path(GET path FILENAME name)
    file(SIZE ${path} size)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    string(APPEND source "    {\"${name}\", \"${escaped}\", ${size}},\n")
endforeach()
file(WRITE ${OUTPUT} "${source}    {0, 0, 0},\n};\n")
