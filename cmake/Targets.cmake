# The names that other projects use, the same through find_package and through FetchContent.
function(gfilter_publish target name)
    set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
    if(target STREQUAL gfilter)
        add_executable(gfilter::${name} ALIAS ${target})
    else()
        add_library(gfilter::${name} ALIAS ${target})
    endif()
endfunction()

gfilter_publish(gfilter command)
gfilter_publish(gfilter_shared gfilter)
gfilter_publish(gfilter_static static)
