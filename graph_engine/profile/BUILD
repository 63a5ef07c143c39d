package(default_visibility = ["//:engine_users"])

cc_library(
    name = "profile",
    srcs = [
        "attribution.cc",
        "profiler.cc",
        "span_log.cc",
        "span_log.h",
        "step_work.cc",
        "step_work.h",
    ],
    hdrs = [
        "attribution.h",
        "profiler.h",
    ],
    implementation_deps = [
        "//graph_engine/executor:observer",
        "//graph_engine/executor:step_labels",
        "//runtime/base:status",
        "//runtime/spans",
    ],
    deps = [
        "//graph_engine:model",
        "//profiling:profile",
        "//profiling:trace",
        "//runtime/base:stopwatch",
        "//runtime/threads",
        "//third_party:absl",
    ],
)

cc_test(
    name = "profiler_test",
    size = "small",
    srcs = ["profiler_test.cc"],
    tags = ["threaded"],
    deps = [
        ":profile",
        "//graph_engine/session",
        "//graph_engine/testing:graphs",
        "//runtime/base:file",
        "//runtime/spans",
        "//runtime/testing:test",
    ],
)
