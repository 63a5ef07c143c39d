load(":bundle.bzl", "bundle", "private_libraries")

private_libraries(
    name = "libraries",
    binaries = [
        "//tools/cli:sluice",
        "//tools/python_package/native:_native.cp311.so",
    ],
)

[
    bundle(
        name = abi,
        srcs = glob([
            "src/sluice/*.py",
            "src/sluice/*.pyi",
            "src/sluice/*.typed",
        ]),
        binary = "//tools/python_package/native:_native." + abi + ".so",
        libraries = ":libraries",
        path = "sluice/_native." + suffix + ".so",
        visibility = ["//tools/python_package/tests:__pkg__"],
    )
    for abi, suffix in {
        "abi3": "abi3",
        "cp311": "cpython-311-x86_64-linux-gnu",
    }.items()
]

bundle(
    name = "program",
    srcs = ["src/_sluice_program.py"],
    binary = "//tools/cli:sluice",
    libraries = ":libraries",
    path = "sluice/bin/sluice",
)
