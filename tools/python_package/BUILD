load("//tools/python_package/native:abis.bzl", "ABIS")
load(":bundle.bzl", "bundle", "private_libraries")

private_libraries(
    name = "libraries",
    binaries = [
        "//tools/python_package/native:_native.cp311.so",
        "//tools/python_package/native/records:_records.cp311.so",
    ],
)

private_libraries(
    name = "program_libraries",
    base = ":libraries",
    binaries = ["//tools/cli:sluice"],
)

[
    bundle(
        name = abi,
        srcs = glob([
            "src/sluice/**/*.py",
            "src/sluice/**/*.pyi",
            "src/sluice/*.typed",
        ]),
        binaries = {
            "//tools/python_package/native:_native.%s.so" % abi: "sluice/_native." + suffix,
            "//tools/python_package/native/records:_records.%s.so" % abi: "sluice/mindrecord/_records." + suffix,
        },
        libraries = [":libraries"],
        visibility = ["//tools/python_package/tests:__pkg__"],
    )
    for abi, suffix in ABIS.items()
]

bundle(
    name = "program",
    srcs = ["src/_sluice_program.py"],
    binaries = {"//tools/cli:sluice": "sluice/bin/sluice"},
    libraries = [
        ":libraries",
        ":program_libraries",
    ],
    notices = [
        "//:LICENSE",
        "@sluice_bindings//:licenses",
        "@sluice_libraries//:licenses",
        "@sluice_web//:licenses",
    ],
    visibility = ["//tools/package:__pkg__"],
)
