# Python 3.11 gets a build of its own; one build for the stable ABI serves 3.12 and all later.
[
    cc_binary(
        name = "_native." + abi + ".so",
        srcs = [
            "arrays.cc",
            "arrays.h",
            "errors.cc",
            "errors.h",
            "gil.h",
            "module.cc",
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
            "//graph_engine:model",
            "//graph_engine:runner_pool",
            "//runtime/base:status",
            "//runtime/tensor",
            "//runtime/threads",
            "//third_party:absl",
            "@sluice_bindings//:nanobind_" + abi,
            "@sluice_bindings//:numpy",
        ],
    )
    for abi in [
        "abi3",
        "cp311",
    ]
]
