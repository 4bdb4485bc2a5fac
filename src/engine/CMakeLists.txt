# The engine lives in the guest's process, so it takes the few shared files that it needs as source:
# they must be built without sanitizers, and without a stack protector, which reads %fs.
file(GLOB sources CONFIGURE_DEPENDS *.c *.S)
add_executable(sonde-engine ${sources}
    ../isa/x86_shape.c ../isa/x86_sites.c
    ../stream/allocators.c ../stream/channel.c ../stream/launch.c ../stream/program.c)
target_compile_options(sonde-engine PRIVATE
    -fno-stack-protector -fcf-protection=none -fno-strict-aliasing -fvisibility=hidden)
target_link_options(sonde-engine PRIVATE -pie LINKER:-z,now LINKER:-z,noexecstack)
target_link_libraries(sonde-engine PRIVATE Zydis::Zydis)
