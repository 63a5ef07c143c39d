# A program for each public library. This folder works as it is in a workspace that imports Sluice.

PROGRAMS = {
    "batching": [
        "@sluice//graph_engine/serving:model_cache",
        "@sluice//runtime/batching",
    ],
    "debugging": ["@sluice//debugger"],
    "profiling": [
        "@sluice//graph_engine/session",
        "@sluice//profiling:trace_file",
        "@sluice//runtime/spans",
    ],
    "records": [
        "@sluice//mindrecord:reader",
        "@sluice//mindrecord:schema",
        "@sluice//mindrecord/writer",
    ],
    "sessions": [
        "@sluice//graph_engine/session",
        "@sluice//mindrecord:reader",
    ],
}

[
    cc_binary(
        name = name,
        srcs = [
            "main.h",
            name + ".cc",
        ],
        deps = deps + [
            "@sluice//runtime/base:status",
            "@sluice//runtime/tensor",
            "@sluice//third_party:absl",
        ],
    )
    for name, deps in PROGRAMS.items()
]

sh_test(
    name = "programs_test",
    size = "small",
    srcs = ["programs_test.sh"],
    args = [
        package_name(),
        "$(rootpaths @sluice//tools/examples/digits)",
    ],
    data = PROGRAMS.keys() + ["@sluice//tools/examples/digits"],
)
