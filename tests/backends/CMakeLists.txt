file(GLOB sources CONFIGURE_DEPENDS *.c ../support/reference*.c)
gfilter_test(backends ${sources})
set_tests_properties(backends PROPERTIES LABELS threads TIMEOUT 900)

find_program(GFILTER_OCLGRIND oclgrind)
# Oclgrind only prints what it finds. The second device has the least that OpenCL 1.2 promises of
# local and constant memory, and small work-groups.
set(limits_roomy --local-mem-size 49152)
set(limits_small --max-wgsize 64 --local-mem-size 16384 --constant-mem-size 65536)
foreach(device IN ITEMS roomy small)
    add_test(NAME backends_oclgrind_${device}
             COMMAND ${GFILTER_OCLGRIND} --data-races --check-api ${limits_${device}}
                     $<TARGET_FILE:test_backends> *tiny_image)
    set_tests_properties(backends_oclgrind_${device} PROPERTIES
        LABELS oclgrind ENVIRONMENT GFILTER_TEST_DEVICE=opencl DISABLED $<NOT:$<BOOL:${GFILTER_OCLGRIND}>>
        FAIL_REGULAR_EXPRESSION "Invalid (read|write)|[Dd]ata race|divergence|OpenCL runtime error")
endforeach()
