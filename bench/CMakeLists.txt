# The scripts are copied next to what they load, so that this folder of the build can be taken to
# another machine.
file(GLOB scripts CONFIGURE_DEPENDS *.py)
foreach(script IN LISTS scripts)
    configure_file(${script} . COPYONLY)
endforeach()
