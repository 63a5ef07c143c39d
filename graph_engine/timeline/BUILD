package(default_visibility = ["//:engine_users"])

cc_library(
    name = "timeline",
    srcs = [
        "layers.cc",
        "layers.h",
        "timeline.cc",
    ],
    hdrs = ["timeline.h"],
    implementation_deps = [
        "//graph_engine/executor:step_labels",
        "//profiling/external:connections",
        "//profiling/external:service",
        "//runtime/base:status",
    ],
    deps = [
        "//graph_engine:model_options",
        "//graph_engine/executor:observer",
        "//graph_engine/plan",
        "//third_party:absl",
    ],
)

cc_test(
    name = "timeline_test",
    size = "small",
    srcs = ["timeline_test.cc"],
    tags = ["threaded"],
    deps = [
        ":timeline",
        "//graph_engine/testing:graphs",
        "//profiling/external:capture",
        "//profiling/external:connections",
        "//profiling/external:testing",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)
