# The layers, lowest first. Each group holds one layer and all that may depend on it; a package
# opens its targets to the group of its own layer.

package_group(
    name = "runtime_users",
    includes = [
        ":mindrecord_users",
        ":profiling_users",
    ],
    packages = ["//runtime/..."],
)

package_group(
    name = "profiling_users",
    includes = [":engine_users"],
    packages = ["//profiling/..."],
)

package_group(
    name = "mindrecord_users",
    includes = [":applications"],
    packages = [
        "//graph_engine/scoring/...",
        "//graph_engine/serving/...",
        "//mindrecord/...",
    ],
)

package_group(
    name = "engine_users",
    includes = [":applications"],
    packages = ["//graph_engine/..."],
)

package_group(
    name = "applications",
    packages = [
        "//",
        "//debugger/...",
        "//tests/...",
        "//tools/...",
    ],
)

alias(
    name = "sluice",
    actual = "//tools/cli:sluice",
    visibility = ["//visibility:public"],
)

exports_files(
    ["LICENSE"],
    visibility = ["//tools:__subpackages__"],
)
