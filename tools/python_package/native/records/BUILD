load("//tools/python_package/native:abis.bzl", "ABIS")

# A module apart from the engine's, so that `import sluice` does not load SQLite and ICU.
[
    cc_binary(
        name = "_records." + abi + ".so",
        srcs = [
            "arguments.cc",
            "arguments.h",
            "module.cc",
            "row_maker.cc",
            "row_maker.h",
            "row_parser.cc",
            "row_parser.h",
            "row_writer.cc",
            "row_writer.h",
            "rows.cc",
            "rows.h",
        ],
        additional_linker_inputs = ["exports.lds"],
        linkopts = ["-Wl,--version-script=$(location exports.lds)"],
        linkshared = True,
        visibility = ["//tools/python_package:__pkg__"],
        deps = [
            "//mindrecord:plain_bytes",
            "//mindrecord:reader",
            "//mindrecord:schema",
            "//mindrecord/loader",
            "//mindrecord/writer",
            "//runtime/base:arithmetic",
            "//runtime/base:status",
            "//runtime/base:text",
            "//third_party:absl",
            "//tools/python_package/native:common_" + abi,
            "@sluice_bindings//:nanobind_" + abi,
            "@sluice_bindings//:numpy",
        ],
    )
    for abi in ABIS
]
