set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow)
# Pixels depend on each operation being rounded as written, whatever flags a parent project sets.
add_compile_options(-fno-fast-math -ffp-contract=off -fno-math-errno)

if(GFILTER_WERROR)
    add_compile_options(-Werror)
endif()
if(GFILTER_SANITIZE)
    # Reports need only line numbers, which are far quicker to compile than all that -g gives.
    add_compile_options(-fsanitize=${GFILTER_SANITIZE} -fno-sanitize-recover=all
                        -fno-omit-frame-pointer $<IF:$<CONFIG:Release>,-g1,-g>)
    add_link_options(-fsanitize=${GFILTER_SANITIZE})
endif()
