load(":abis.bzl", "ABIS")

[
    cc_library(
        name = "common_" + abi,
        srcs = [
            "arrays.cc",
            "errors.cc",
        ],
        hdrs = [
            "arrays.h",
            "errors.h",
            "gil.h",
        ],
        linkstatic = True,
        visibility = [":__subpackages__"],
        deps = [
            "//runtime/base:status",
            "//runtime/tensor",
            "//third_party:absl",
            "@sluice_bindings//:nanobind_" + abi,
            "@sluice_bindings//:numpy",
        ],
    )
    for abi in ABIS
]

[
    cc_binary(
        name = "_native." + abi + ".so",
        srcs = [
            "module.cc",
            "scoring.cc",
            "scoring.h",
            "session.cc",
            "session.h",
            "values.cc",
            "values.h",
        ],
        additional_linker_inputs = ["exports.lds"],
        linkopts = ["-Wl,--version-script=$(location exports.lds)"],
        linkshared = True,
        visibility = ["//tools/python_package:__pkg__"],
        deps = [
            ":common_" + abi,
            "//graph_engine:model",
            "//graph_engine:runner_pool",
            "//graph_engine/scoring:score",
            "//mindrecord:batch",
            "//profiling:trace_file",
            "//runtime/base:status",
            "//runtime/image:preprocess_config",
            "//runtime/tensor",
            "//runtime/threads",
            "//third_party:absl",
            "@sluice_bindings//:nanobind_" + abi,
        ],
    )
    for abi in ABIS
]
